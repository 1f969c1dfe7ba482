/*
 * printf, assert and abort.
 * clang turns a call of printf into calls of the extern "C" functions below, which AMD keeps in ockl.bc. That library
 * suits only the compiler it was built with, so they are defined here. Unused ones are dropped from the code object.
 */
#pragma once

#include "hostcall.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#define LIBHIP_COMPILER_HOOK extern "C" __device__ __attribute__((weak))

extern "C" __device__ int printf(const char *format, ...) __attribute__((format(printf, 1, 2)));

namespace libhip
{
/* A message travels in pieces of up to seven words. Each answer is the descriptor for the next piece. */
constexpr uint64_t message_begins = 1;
constexpr uint64_t message_ends = 2;

LIBHIP_DEVICE uint64_t send_piece(uint64_t descriptor, HostcallWords piece, uint64_t word_count, bool is_last)
{
    piece.at[0] = (descriptor & ~uint64_t{0xe0}) | word_count << 5 | (is_last ? message_ends : 0);
    return hostcall(Service::print, piece);
}

LIBHIP_DEVICE uint64_t begin_message(bool to_stderr)
{
    return send_piece(message_begins, {{0, to_stderr}}, 1, false);
}

/* `size` counts the final null. */
__device__ inline uint64_t send_text(uint64_t descriptor, const char *text, uint64_t size, bool is_last)
{
    uint64_t sent = 0;
    do {
        HostcallWords piece = {};
        uint64_t length = 0;
        for (; length < 56 && sent < size; length++)
            piece.at[1 + (length / 8)] |= uint64_t{static_cast<unsigned char>(text[sent++])} << (length % 8 * 8);
        descriptor = send_piece(descriptor, piece, length ? (length + 7) / 8 : 1, is_last && sent == size);
    } while (sent < size);
    return descriptor;
}

__device__ inline uint64_t send_string(uint64_t descriptor, const char *text, bool is_last = false)
{
    uint64_t size = 1;
    while (text[size - 1])
        size++;
    return send_text(descriptor, text, size, is_last);
}
} // namespace libhip

#ifdef __HIP_DEVICE_COMPILE__
LIBHIP_COMPILER_HOOK uint64_t __ockl_printf_begin(uint64_t /* version */)
{
    return libhip::begin_message(false);
}

LIBHIP_COMPILER_HOOK uint64_t __ockl_printf_append_string_n(uint64_t descriptor, const char *text, uint64_t size,
                                                            uint32_t is_last)
{
    return libhip::send_text(descriptor, text, text ? size : 0, is_last);
}

LIBHIP_COMPILER_HOOK uint64_t __ockl_printf_append_args(uint64_t descriptor, uint32_t count, uint64_t a, uint64_t b,
                                                        uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t g,
                                                        uint32_t is_last)
{
    return libhip::send_piece(descriptor, {{0, a, b, c, d, e, f, g}}, count, is_last);
}

/* For -mprintf-kind=buffered. The buffer opens with the bytes used and the bytes available. Null means it is full. */
LIBHIP_COMPILER_HOOK __attribute__((address_space(1))) char *__printf_alloc(uint32_t size)
{
    using libhip::hidden_argument;
    uint32_t *buffer = libhip::has_v5_arguments() ? hidden_argument<uint32_t *>(72) : hidden_argument<uint32_t *>(24);
    uint32_t used = __hip_atomic_load(buffer, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    do {
        if (uint64_t{used} + size > buffer[1])
            return nullptr;
    } while (!__hip_atomic_compare_exchange_weak(buffer, &used, used + size, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                                 __HIP_MEMORY_SCOPE_AGENT));
    return (__attribute__((address_space(1))) char *)(buffer + 2) + used;
}
#endif

#undef LIBHIP_COMPILER_HOOK

/* Stops the kernel. The host gets an error from the next call that waits for it. */
LIBHIP_YIELDING __attribute__((noreturn)) LIBHIP_DEVICE void __trap()
{
    __builtin_trap();
}

__attribute__((noreturn)) LIBHIP_DEVICE void abort()
{
    __builtin_trap();
}

/* What the C library's assert() calls. */
__attribute__((noreturn, noinline)) __device__ inline void __assert_fail(const char *assertion, const char *file,
                                                                         unsigned line, const char *function)
{
    uint64_t descriptor = libhip::begin_message(true);
    descriptor = libhip::send_string(descriptor, "%s:%u: %s: Device-side assertion `%s' failed. "
                                                 "Block (%u,%u,%u), thread (%u,%u,%u).\n");
    descriptor = libhip::send_string(descriptor, file);
    descriptor = libhip::send_piece(descriptor, {{0, line}}, 1, false);
    descriptor = libhip::send_string(descriptor, function);
    descriptor = libhip::send_string(descriptor, assertion);
    libhip::send_piece(descriptor, {{0, blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z}}, 6,
                       true);
    __builtin_trap();
}

/* An assertion that stops the kernel with no message, and so needs no hostcall. rocPRIM uses it. */
#ifdef NDEBUG
#define __hip_assert(condition) ((void)0)
#else
#define __hip_assert(condition) ((condition) ? (void)0 : __builtin_trap())
#endif

namespace std
{
using ::abort;
using ::printf;
} // namespace std
