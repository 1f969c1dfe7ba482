/*
 * Walks MessagePack front to back, with no tree. The cursor keeps its first fault: after it every read gives zero or an
 * empty string, so a caller may read a whole record and test `fault` once.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct co_text {
    const char *data; /* not terminated */
    size_t length;
};

struct co_cursor {
    const char *data;
    size_t size;
    size_t offset;
    const char *fault; /* NULL, or a phrase that says what is wrong */
    bool out_of_memory;
};

void co_cursor_fail(struct co_cursor *cursor, const char *fault);
/* Passes on the result of ARRAY_RESERVE(), and fails the cursor if that is false. */
bool co_cursor_reserved(struct co_cursor *cursor, bool has_room);

/* These two give the number of pairs or elements that follow, which the rest of the data is able to hold. */
uint32_t co_cursor_map(struct co_cursor *cursor);
uint32_t co_cursor_array(struct co_cursor *cursor);

struct co_text co_cursor_text(struct co_cursor *cursor);
/*
 * Copies a string to `*room` with a terminator, and moves `*room` past it. Room of the data's size holds all its
 * strings, since each has a marker of at least one byte there.
 */
const char *co_cursor_string(struct co_cursor *cursor, char **room);
/* Takes a boolean too, since compilers have written flags both ways. */
uint32_t co_cursor_number(struct co_cursor *cursor);
uint64_t co_cursor_wide_number(struct co_cursor *cursor);
void co_cursor_skip(struct co_cursor *cursor);

static inline bool co_text_is(struct co_text text, const char *literal)
{
    return text.length == strlen(literal) && memcmp(text.data, literal, text.length) == 0;
}
