/* The shadows of memory have an entry for each word of 4 bytes, with a bit for each of its bytes. */
#pragma once

#include "checker/base.h"

#define WORD_BYTES 4
#define WHOLE_WORD 0xfU

/* The bytes of [address, end) that lie in the word of `address`. */
static inline unsigned bytes_in_word(uint64_t address, uint64_t end)
{
    return ((1U << smaller(end - address, WORD_BYTES)) - 1) << (address % WORD_BYTES) & WHOLE_WORD;
}

static inline uint64_t next_word(uint64_t address)
{
    return (address | (WORD_BYTES - 1)) + 1;
}
