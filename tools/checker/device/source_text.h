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
struct source_text *source_text_of(const struct frame *frame);

/* The whole file, with blanks in place of its comments and of the line ends that backslashes escape. */
const char *source_text_code(const struct source_text *text);
/* The same with blanks for literals and directives too, so that its brackets can be counted. Offsets are the same. */
const char *source_text_outline(const struct source_text *text);
/* The frame's place in source_text_code(). NULL if it has no column, or the file has no code there. */
const char *source_text_at(const struct source_text *text, const struct frame *frame);

/* The next three also look in the files that it includes, other than those of HIP and the standard libraries. */

/* Whether all of those were found. */
bool source_text_is_complete(struct source_text *text);
/* Whether one of `words` occurs. The list ends with NULL. */
bool source_text_has(struct source_text *text, const char *const *words);
/* `length` bytes of code, and then each definition of a macro that they use, once. The caller frees the result. */
char *source_text_with_macros(struct source_text *text, const char *code, size_t length);

/* The length of the identifier or number that starts at `code`, or 0. */
size_t source_word_length(const char *code);
