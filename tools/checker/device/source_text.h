/*
 * The source files of kernels, as text. They are not parsed or preprocessed, so all branches of an #if count. Each is
 * read once and kept. All functions need report_lock().
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct frame;
struct source_text;

/* NULL if the frame's file cannot be read. */
const struct source_text *source_text_of(const struct frame *frame);

/* The whole file, with blanks in place of its comments. */
const char *source_text_code(const struct source_text *text);
/* The frame's place in that code. NULL if it has no column, or the file has no such place. */
const char *source_text_at(const struct source_text *text, const struct frame *frame);

/* The next three also look in the files that it includes in quotes. */

/* Whether all of those were found. */
bool source_text_is_complete(const struct source_text *text);
/* Whether one of `words` occurs. The list ends with NULL. */
bool source_text_has(const struct source_text *text, const char *const *words);
/* `length` bytes of code, and after them the definitions of the macros that they use. The caller frees the result. */
char *source_text_with_macros(const struct source_text *text, const char *code, size_t length);

/* The length of the identifier or number that starts at `code`, or 0. */
size_t source_word_length(const char *code);
