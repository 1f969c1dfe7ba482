/* The caller's bytes, whose length may be unknown. No byte is read before co_input_require() has covered it. */
#pragma once

#include <string.h>

#include "codeobj/codeobj.h"

struct co_input {
    const unsigned char *data;
    size_t size;     /* or CO_SIZE_UNKNOWN */
    size_t readable; /* if the size is unknown: the bytes from the start that are known to be mapped */
};

/* Fails, naming `what` as cut short, unless the range lies within the input. */
enum co_status co_input_require(struct co_input *input, uint64_t offset, uint64_t size, const char *what,
                                struct co_error *error);

/* The bytes from `offset` to the end of its page. */
size_t co_input_page_rest(const struct co_input *input, uint64_t offset);

static inline bool co_range_within(uint64_t offset, uint64_t size, uint64_t limit)
{
    return offset <= limit && size <= limit - offset;
}

/* An unaligned little-endian number of up to 8 bytes. ROCr runs on little-endian hosts only. */
static inline uint64_t co_load(const unsigned char *bytes, size_t size)
{
    uint64_t value = 0;

    memcpy(&value, bytes, size);
    return value;
}
