/*
 * The kernels of hip-bench and hip-info:
 *
 * count_launch(unsigned *counter, unsigned step, uint64_t index), one thread
 *     Adds `step` to counter[index]. It is not atomic, so launches that overlap lose counts.
 * wait_for_flag(unsigned *flags), one thread
 *     Sets flags[1], and then waits until the host sets flags[0].
 * mix_words(unsigned *to, const unsigned *from, unsigned count, unsigned salt), blocks of MIX_BLOCK threads
 *     to[i] = mix_word(from[count - 1 - i], salt). The reversal makes each word cross between compute units.
 */
#pragma once

#include <stdint.h>

enum {
    MIX_BLOCK = 64
};

/* An offload bundle of code objects of version 4, which every release of HIP loads. */
extern const unsigned char tool_kernels[];

static inline uint32_t mix_word(uint32_t word, uint32_t salt)
{
    return word * 1664525U + salt;
}
