/* The two ways in which a kernel's printf reaches the host: in pieces by hostcall, or as records in a buffer. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/macros.h"

#define PRINTF_MAX_MESSAGE (16 * MIB)
#define PRINTF_MAX_OPEN_MESSAGES (4 * MIB)
#define PRINTF_MAX_ASSERTIONS 16

struct co_object;
struct printf_message;

/* Messages that have begun and not ended. Zero is empty. One thread uses it. */
struct printf_messages {
    struct printf_message *slots;
    size_t capacity;
    uint32_t count;
    uint32_t free_list;                         /* the index of a free slot plus 1, or 0 */
    bool assertion_failed;                      /* one of them was the message of a failed assert() */
    uint64_t assertions[PRINTF_MAX_ASSERTIONS]; /* those that have been printed, as hashes of their file and line */
    uint32_t assertion_count;
};

/* Takes one lane's piece of a message, prints the message if that was its last, and answers in words[0]. */
void printf_serve(struct printf_messages *messages, uint64_t words[8]);
void printf_messages_clear(struct printf_messages *messages);

/* A kernel built with -mprintf-kind=buffered appends to `records`. Its constant formats are in its code object. */
struct printf_buffer {
    uint32_t used;
    uint32_t capacity;
    char records[];
};

/* `size` counts the header. */
void printf_buffer_initialize(struct printf_buffer *buffer, size_t size);
/* Prints the records and empties the buffer. The kernel has ended. */
void printf_buffer_drain(struct printf_buffer *buffer, size_t size, const struct co_object *object);
