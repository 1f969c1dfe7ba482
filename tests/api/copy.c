/* Copies and fills: every direction, kind of memory, alignment and size. */
#include "kernels.h"
#include "suite.h"

enum place {
    PAGEABLE,
    PINNED,
    DEVICE,
    PLACES
};

static uint8_t *buffer_in(enum place place, const void *contents, size_t bytes)
{
    if (place == DEVICE)
        return device_copy_of(contents, bytes);
    return memcpy(place == PINNED ? pinned_buffer(bytes) : host_buffer(bytes), contents, bytes);
}

static hipMemcpyKind kind_of(enum place to, enum place from)
{
    if (from == DEVICE)
        return to == DEVICE ? hipMemcpyDeviceToDevice : hipMemcpyDeviceToHost;
    return to == DEVICE ? hipMemcpyHostToDevice : hipMemcpyHostToHost;
}

/* Pieces of growing size at changing alignments, with gaps between them that must stay as they were. */
static void check_copies(enum place to, enum place from, hipMemcpyKind kind, const hipStream_t *stream)
{
    static const size_t sizes[] = {1, 2, 3, 4, 7, 15, 16, 17, 63, 64, 65, 255, 1024, 4099, 20000};
    enum {
        BYTES = 32 * 1024
    };
    const uint8_t *pattern = pattern_buffer(BYTES, 1);
    uint8_t *expected = pattern_buffer(BYTES, 2);
    const uint8_t *source = buffer_in(from, pattern, BYTES);
    uint8_t *destination = buffer_in(to, expected, BYTES);

    size_t at = 0;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        size_t offset = i * 5 % 17;
        if (stream)
            OK(hipMemcpyAsync(destination + at, source + offset, sizes[i], kind, *stream));
        else
            OK(hipMemcpy(destination + at, source + offset, sizes[i], kind));
        memcpy(expected + at, pattern + offset, sizes[i]);
        at += sizes[i] + 1 + i % 3;
    }
    if (stream)
        OK(hipStreamSynchronize(*stream));
    CHECK_BYTES(to == DEVICE ? downloaded(destination, BYTES) : destination, expected, BYTES);
}

static void check_every_direction(bool named, const hipStream_t *stream)
{
    for (enum place to = 0; to < PLACES; to++)
        for (enum place from = 0; from < PLACES; from++)
            check_copies(to, from, named ? kind_of(to, from) : hipMemcpyDefault, stream);
}

CASE(copies_go_every_way_at_any_alignment, "hipMemcpy", ANYWHERE)
{
    check_every_direction(true, NULL);
}

CASE(copies_find_their_own_direction, "hipMemcpy hipMemcpyAsync", ANYWHERE)
{
    hipStream_t stream = NULL;
    check_every_direction(false, NULL);
    check_every_direction(false, &stream);
}

/* Kokkos's tests have such a copy. */
CASE(copy_with_the_reverse_kind_goes_by_its_addresses, "hipMemcpy", AMD_ONLY)
{
    void *memory = device_buffer(64);
    const uint8_t *pattern = pattern_buffer(64, 1);
    uint8_t *back = host_buffer(64);
    OK(hipMemcpy(memory, pattern, 64, hipMemcpyDeviceToHost));
    OK(hipMemcpy(back, memory, 64, hipMemcpyHostToDevice));
    CHECK_BYTES(back, pattern, 64);
}

CASE(copy_of_any_kind_goes_by_its_addresses, "hipMemcpy hipMemcpyAsync", AMD_ONLY)
{
    const uint8_t *pattern = pattern_buffer(64, 1);
    for (hipMemcpyKind kind = hipMemcpyHostToHost; kind <= hipMemcpyDeviceToDevice; kind++) {
        for (enum place other = PINNED; other < PLACES; other++) {
            uint8_t *memory = buffer_in(other, host_buffer(64), 64);
            uint8_t *back = host_buffer(64);
            OK(hipMemcpy(memory, pattern, 64, kind));
            OK(hipMemcpy(back, memory, 32, kind));
            OK(hipMemcpyAsync(back + 32, memory + 32, 32, kind, NULL));
            OK(hipStreamSynchronize(NULL));
            CHECK_BYTES(back, pattern, 64);
        }
    }
}

CASE(copy_between_pageable_buffers_is_not_the_devices, "hipMemcpy", ANYWHERE)
{
    if (!on_nvidia() && device_attribute(hipDeviceAttributePageableMemoryAccess))
        case_skip("the GPU reaches pageable memory");
    for (hipMemcpyKind kind = hipMemcpyHostToDevice; kind <= hipMemcpyDeviceToDevice; kind++)
        FAILS(hipMemcpy(host_buffer(64), host_buffer(64), 64, kind), hipErrorInvalidValue);
}

CASE(freed_device_memory_is_not_taken_for_the_hosts, "hipMemcpy", LIBHIP_ONLY)
{
    void *alive = device_buffer(64);
    const void *pinned = pinned_buffer(64);
    for (size_t size = 64; size <= 16 * MIB; size *= 512) {
        void *freed = NULL;
        OK(hipMalloc(&freed, size));
        OK(hipFree(freed));
        FAILS(hipMemcpy(freed, alive, 64, hipMemcpyDeviceToDevice), hipErrorInvalidValue);
        FAILS(hipMemcpy(alive, freed, 64, hipMemcpyDeviceToDevice), hipErrorInvalidValue);
        FAILS(hipMemcpy(alive, freed, 64, hipMemcpyDeviceToHost), hipErrorInvalidValue);
        FAILS(hipMemcpy(freed, pinned, 64, hipMemcpyHostToDevice), hipErrorInvalidValue);
    }
}

CASE(stream_copies_go_every_way_at_any_alignment, "hipMemcpyAsync", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    check_every_direction(true, &stream);
}

/* Larger than any staging buffer, and no multiple of one. */
CASE(big_copies_arrive_whole, "hipMemcpy hipMemcpyAsync", ANYWHERE)
{
    const size_t bytes = 9 * MIB + 13;
    hipStream_t stream = new_stream(hipStreamDefault);
    const uint8_t *pattern = pattern_buffer(bytes + 1, 3);
    uint8_t *pinned = pinned_buffer(bytes);
    uint8_t *back = host_buffer(bytes + 3);
    uint8_t *memory = device_buffer(bytes + 8);
    OK(hipMemcpy(memory + 4, pattern + 1, bytes, hipMemcpyHostToDevice));
    OK(hipMemcpyAsync(pinned, memory + 4, bytes, hipMemcpyDeviceToHost, stream));
    OK(hipMemcpyAsync(memory, pinned, bytes, hipMemcpyHostToDevice, stream));
    OK(hipMemcpy(back + 3, memory, bytes, hipMemcpyDeviceToHost));
    CHECK_BYTES(pinned, pattern + 1, bytes);
    CHECK_BYTES(back + 3, pattern + 1, bytes);
}

CASE(driver_style_copies, "hipMemcpyHtoD hipMemcpyDtoD hipMemcpyDtoH", ANYWHERE)
{
    uint8_t *pattern = pattern_buffer(999, 4);
    uint8_t *back = host_buffer(999);
    hipDeviceptr_t first = (hipDeviceptr_t)device_buffer(999);
    hipDeviceptr_t second = (hipDeviceptr_t)device_buffer(999);
    OK(hipMemcpyHtoD(first, pattern, 999));
    OK(hipMemcpyDtoD(second, first, 999));
    OK(hipMemcpyDtoH(back, second, 999));
    CHECK_BYTES(back, pattern, 999);
    FAILS(hipMemcpyHtoD(0, pattern, 999), hipErrorInvalidValue);
    FAILS(hipMemcpyDtoD(second, 0, 999), hipErrorInvalidValue);
    FAILS(hipMemcpyDtoH(NULL, second, 999), hipErrorInvalidValue);
}

CASE(driver_style_stream_copies, "hipMemcpyHtoDAsync hipMemcpyDtoDAsync hipMemcpyDtoHAsync", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint8_t *source = pinned_buffer(999);
    uint8_t *back = pinned_buffer(999);
    hipDeviceptr_t first = (hipDeviceptr_t)device_buffer(999);
    hipDeviceptr_t second = (hipDeviceptr_t)device_buffer(999);
    struct gate *gate = gate_shut(stream);
    OK(hipMemcpyHtoDAsync(first, source, 999, stream));
    OK(hipMemcpyDtoDAsync(second, first, 999, stream));
    OK(hipMemcpyDtoHAsync(back, second, 999, stream));
    memcpy(source, pattern_buffer(999, 5), 999);
    gate_open(gate);
    OK(hipStreamSynchronize(stream));
    CHECK_BYTES(back, source, 999);
    FAILS(hipMemcpyHtoDAsync(0, source, 999, stream), hipErrorInvalidValue);
    FAILS(hipMemcpyDtoDAsync(second, 0, 999, stream), hipErrorInvalidValue);
    FAILS(hipMemcpyDtoHAsync(NULL, second, 999, stream), hipErrorInvalidValue);
}

CASE(copy_waits_for_blocking_streams, "hipMemcpy", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamDefault);
    uint32_t *word = device_buffer(sizeof(uint32_t));
    struct gate *gate = gate_shut(stream);
    OK(launch_fill(stream, word, 31, 1));
    gate_open_soon(gate);
    CHECK_EQUAL(device_word(word), 31);

    gate = gate_shut(stream);
    OK(launch_fill(stream, word, 32, 1));
    gate_open_soon(gate);
    OK(hipMemcpy(word, &(uint32_t){33}, sizeof(uint32_t), hipMemcpyHostToDevice));
    CHECK_EQUAL(device_word(word), 33);
}

CASE(copy_with_stream_waits_for_that_stream, "hipMemcpyWithStream", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *word = device_buffer(sizeof(uint32_t));
    uint32_t *seen = pinned_buffer(sizeof(uint32_t));
    struct gate *gate = gate_shut(stream);
    OK(launch_fill(stream, word, 34, 1));
    gate_open_soon(gate);
    OK(hipMemcpyWithStream(seen, word, sizeof(uint32_t), hipMemcpyDeviceToHost, stream));
    CHECK_EQUAL(*seen, 34);
}

CASE(host_to_host_copy_keeps_stream_order, "hipMemcpyAsync", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *word = pinned_buffer(sizeof(uint32_t));
    uint32_t *destinations[] = {pinned_buffer(sizeof(uint32_t)), host_buffer(sizeof(uint32_t))};
    for (uint32_t i = 0; i < COUNT_OF(destinations); i++) {
        struct gate *gate = gate_shut(stream);
        OK(launch_fill(stream, word, 35 + i, 1));
        gate_open_soon(gate);
        OK(hipMemcpyAsync(destinations[i], word, sizeof(uint32_t), hipMemcpyHostToHost, stream));
        OK(hipStreamSynchronize(stream));
        CHECK_EQUAL(*destinations[i], 35 + i);
    }
}

CASE(pageable_source_is_free_on_return, "hipMemcpyAsync", ANYWHERE)
{
    static const size_t sizes[] = {4, 3000, 300 * KIB};
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        uint8_t *source = pattern_buffer(sizes[i], 6);
        uint8_t *memory = device_buffer(sizes[i]);
        gate_open_soon(gate_shut(stream));
        OK(hipMemcpyAsync(memory, source, sizes[i], hipMemcpyHostToDevice, stream));
        memset(source, 0, sizes[i]);
        OK(hipStreamSynchronize(stream));
        CHECK_DEVICE_BYTES(memory, pattern_buffer(sizes[i], 6), sizes[i]);
    }
}

CASE(pageable_destination_is_filled_on_return, "hipMemcpyAsync", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *word = device_buffer(sizeof(uint32_t));
    uint32_t *seen = host_buffer(sizeof(uint32_t));
    struct gate *gate = gate_shut(stream);
    OK(launch_fill(stream, word, 37, 1));
    gate_open_soon(gate);
    OK(hipMemcpyAsync(seen, word, sizeof(uint32_t), hipMemcpyDeviceToHost, stream));
    CHECK_EQUAL(*seen, 37);
}

enum {
    PIECE_BYTES = 24,
    PIECES = 60,
    COPYING_THREADS = 4
};

struct pieces {
    uint8_t *memory;
    const uint8_t *pattern;
};

static void copy_small_pieces(int index, void *data)
{
    const struct pieces *pieces = data;
    for (int i = 0; i < PIECES; i++) {
        size_t at = (size_t)(i * COPYING_THREADS + index) * PIECE_BYTES;
        OK(hipMemcpyAsync(pieces->memory + at, pieces->pattern + at, PIECE_BYTES, hipMemcpyHostToDevice,
                          hipStreamPerThread));
    }
    OK(hipStreamSynchronize(hipStreamPerThread));
}

CASE(small_copies_of_threads_share_cache_lines, "hipMemcpyAsync", ANYWHERE)
{
    const size_t bytes = (size_t)PIECE_BYTES * PIECES * COPYING_THREADS;
    struct pieces pieces = {device_buffer(bytes), pattern_buffer(bytes, 7)};
    run_threads(copy_small_pieces, COPYING_THREADS, &pieces);
    CHECK_DEVICE_BYTES(pieces.memory, pieces.pattern, bytes);
}

/* Each round leaves the old contents in the GPU's caches, where a missing fence would find them. */
CASE(kernels_and_copies_see_each_others_writes, "hipMemcpyAsync hipMemcpy", ANYWHERE)
{
    static const uint32_t counts[] = {1, 64, 20000};
    hipStream_t stream = new_stream(hipStreamDefault);
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        size_t bytes = counts[i] * sizeof(uint32_t);
        uint32_t *input = device_buffer(bytes);
        uint32_t *output = device_buffer(bytes);
        uint32_t *pinned = pinned_buffer(bytes);
        for (uint32_t round = 0; round < 4; round++) {
            const uint32_t *pattern = pattern_buffer(bytes, round);
            const void *source = round % 2 ? pattern : memcpy(pinned, pattern, bytes);
            void *back = round < 2 ? pinned : host_buffer(bytes);
            OK(hipMemcpyAsync(input, source, bytes, hipMemcpyHostToDevice, stream));
            OK(launch_copy(stream, output, input, counts[i]));
            OK(hipMemcpyAsync(back, output, bytes, hipMemcpyDeviceToHost, stream));
            OK(hipStreamSynchronize(stream));
            CHECK_BYTES(back, pattern, bytes);
        }
    }
}

CASE(empty_copies_and_fills_succeed, "hipMemcpy hipMemcpyAsync hipMemset hipMemsetAsync", ANYWHERE)
{
    uint32_t *word = device_copy_of(&(uint32_t){5}, sizeof(uint32_t));
    SUCCEEDS(hipMemcpy(word, &(uint32_t){6}, 0, hipMemcpyHostToDevice));
    SUCCEEDS(hipMemcpy(NULL, NULL, 0, hipMemcpyDefault));
    SUCCEEDS(hipMemcpyAsync(NULL, NULL, 0, hipMemcpyDeviceToHost, NULL));
    SUCCEEDS(hipMemset(word, 1, 0));
    SUCCEEDS(hipMemset(NULL, 1, 0));
    SUCCEEDS(hipMemsetAsync(word, 1, 0, NULL));
    CHECK_EQUAL(device_word(word), 5);
}

CASE(copy_arguments_are_checked, "hipMemcpy hipMemcpyAsync", ANYWHERE)
{
    uint8_t *memory = device_buffer(64);
    uint8_t *host = host_buffer(64);
    FAILS(hipMemcpy(NULL, host, 64, hipMemcpyHostToDevice), hipErrorInvalidValue);
    FAILS(hipMemcpy(host, NULL, 64, hipMemcpyDeviceToHost), hipErrorInvalidValue);
    FAILS(hipMemcpyAsync(NULL, host, 64, hipMemcpyHostToDevice, NULL), hipErrorInvalidValue);
    FAILS(hipMemcpy(memory, host, 64, (hipMemcpyKind)77), hipErrorInvalidMemcpyDirection);
    FAILS(hipMemcpyAsync(memory, host, 64, (hipMemcpyKind)77, NULL), hipErrorInvalidMemcpyDirection);
}

CASE(copy_past_the_end_is_refused, "hipMemcpy hipMemcpyAsync", ANYWHERE)
{
    const uint8_t *pattern = pattern_buffer(4096, 8);
    uint8_t *memory = device_copy_of(pattern, 4096);
    uint8_t *larger = device_buffer(8192);
    uint8_t *host = host_buffer(8192);
    FAILS(hipMemcpy(memory, host, 4097, hipMemcpyHostToDevice), hipErrorInvalidValue);
    FAILS(hipMemcpy(host, memory + 4000, 100, hipMemcpyDeviceToHost), hipErrorInvalidValue);
    FAILS(hipMemcpyAsync(memory + 1, larger, 4096, hipMemcpyDeviceToDevice, NULL), hipErrorInvalidValue);
    CHECK_DEVICE_BYTES(memory, pattern, 4096);
}

CASE(copy_of_a_size_that_wraps_is_refused, "hipMemcpy hipMemset", ANYWHERE)
{
    uint8_t *memory = device_buffer(4096);
    FAILS(hipMemcpy(memory + 16, device_buffer(4096), SIZE_MAX - 8, hipMemcpyDeviceToDevice), hipErrorInvalidValue);
    FAILS(hipMemset(memory + 16, 1, SIZE_MAX - 8), hipErrorInvalidValue);
    CHECK_EQUAL(device_word(memory + 16), 0);
}

CASE(copy_refuses_freed_device_memory, "hipMemcpy", ANYWHERE)
{
    uint8_t *host = host_buffer(64);
    void *memory = NULL;
    OK(hipMalloc(&memory, 8 * MIB));
    OK(hipFree(memory));
    FAILS(hipMemcpy(memory, host, 64, hipMemcpyHostToDevice), hipErrorInvalidValue);
    FAILS(hipMemcpy(host, memory, 64, hipMemcpyDeviceToHost), hipErrorInvalidValue);
}

static void check_fills(enum place place, const hipStream_t *stream)
{
    static const size_t sizes[] = {1, 2, 3, 4, 5, 8, 15, 16, 33, 64, 257, 4096, 70001};
    enum {
        BYTES = 80 * 1024
    };
    uint8_t *expected = pattern_buffer(BYTES, 9);
    uint8_t *memory = buffer_in(place, expected, BYTES);
    size_t at = 0;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        int value = 0x7180 + (int)i; /* only the low byte counts */
        OK(stream ? hipMemsetAsync(memory + at, value, sizes[i], *stream) : hipMemset(memory + at, value, sizes[i]));
        memset(expected + at, value & 0xff, sizes[i]);
        at += sizes[i] + 1 + i % 4;
    }
    OK(hipStreamSynchronize(stream ? *stream : NULL));
    CHECK_DEVICE_BYTES(memory, expected, BYTES);
}

CASE(fills_set_exactly_their_bytes, "hipMemset hipMemsetAsync", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    check_fills(DEVICE, NULL);
    check_fills(DEVICE, &stream);
    check_fills(PINNED, NULL);
    check_fills(PINNED, &stream);
}

CASE(aligned_fills_set_exactly_their_bytes, "hipMemset", ANYWHERE)
{
    uint8_t *expected = pattern_buffer(MIB, 10);
    uint8_t *memory = device_copy_of(expected, MIB);
    OK(hipMemset(memory + 256, 0xc3, MIB - 512));
    memset(expected + 256, 0xc3, MIB - 512);
    CHECK_DEVICE_BYTES(memory, expected, MIB);
}

CASE(fill_of_pinned_memory_is_done_on_return, "hipMemset", ANYWHERE)
{
    uint32_t *word = pinned_buffer(sizeof(uint32_t));
    gate_open_soon(gate_shut(NULL));
    OK(hipMemset(word, 0x11, sizeof(uint32_t)));
    CHECK_EQUAL(*word, 0x11111111);
}

CASE(stream_fill_takes_its_turn, "hipMemsetAsync", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *words = device_buffer(2 * sizeof(uint32_t));
    struct gate *gate = gate_shut(stream);
    OK(launch_fill(stream, words, 0x12345678, 2));
    OK(hipMemsetAsync(words, 0xab, 2, stream));
    OK(launch_copy(stream, words + 1, words, 1));
    gate_open(gate);
    OK(hipStreamSynchronize(stream));
    CHECK_EQUAL(device_word(words + 1), 0x1234abab);
}

CASE(fills_of_wider_elements,
     "hipMemsetD8 hipMemsetD8Async hipMemsetD16 hipMemsetD16Async hipMemsetD32 hipMemsetD32Async", ANYWHERE)
{
    static const uint8_t expected[40] = {0, 1, 1, 1, 0, 2, 2, 0, 0, 0, 4, 3, 4, 3, 4, 3, 0, 0, 6, 5,
                                         0, 0, 0, 0, 1, 2, 3, 4, 1, 2, 3, 4, 0, 0, 0, 0, 7, 8, 9, 10};
    hipStream_t stream = new_stream(hipStreamDefault);
    uint8_t *memory = device_buffer(sizeof(expected));
    OK(hipMemsetD8((hipDeviceptr_t)(memory + 1), 1, 3));
    OK(hipMemsetD8Async((hipDeviceptr_t)(memory + 5), 2, 2, stream));
    OK(hipMemsetD16((hipDeviceptr_t)(memory + 10), 0x0304, 3));
    OK(hipMemsetD16Async((hipDeviceptr_t)(memory + 18), 0x0506, 1, stream));
    OK(hipMemsetD32((hipDeviceptr_t)(memory + 24), 0x04030201, 2));
    OK(hipMemsetD32Async((hipDeviceptr_t)(memory + 36), 0x0a090807, 1, stream));
    CHECK_DEVICE_BYTES(memory, expected, sizeof(expected));
    FAILS(hipMemsetD32(0, 1, 1), hipErrorInvalidValue);
}

CASE(fill_arguments_are_checked, "hipMemset hipMemsetAsync", ANYWHERE)
{
    uint8_t *memory = device_buffer(4096);
    FAILS(hipMemset(NULL, 1, 16), hipErrorInvalidValue);
    FAILS(hipMemsetAsync(NULL, 1, 16, NULL), hipErrorInvalidValue);
    FAILS(hipMemset(memory, 1, 4097), hipErrorInvalidValue);
    FAILS(hipMemsetAsync(memory + 4090, 1, 7, NULL), hipErrorInvalidValue);
    FAILS(hipMemset(host_buffer(16), 1, 16), hipErrorInvalidValue);
    CHECK_DEVICE_BYTES(memory, host_buffer(4096), 4096);
}

CASE(copy_between_pinned_buffers_is_done_when_the_call_returns, "hipMemcpyAsync hipMemcpy2DAsync", ANYWHERE)
{
    enum {
        ROW = 512,
        ROWS = 8,
        SIZE = ROW * ROWS
    };
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    const char *from = memcpy(pinned_buffer(SIZE), pattern_buffer(SIZE, 4), SIZE);
    char *to[] = {pinned_buffer(SIZE), pinned_buffer(SIZE), pinned_buffer(SIZE)};
    gate_open_soon(gate_shut(stream));
    OK(hipMemcpyAsync(to[0], from, SIZE, hipMemcpyHostToHost, stream));
    CHECK_BYTES(to[0], from, SIZE);
    gate_open_soon(gate_shut(stream));
    OK(hipMemcpyAsync(to[1], from, SIZE, hipMemcpyDefault, stream));
    CHECK_BYTES(to[1], from, SIZE);
    gate_open_soon(gate_shut(stream));
    OK(hipMemcpy2DAsync(to[2], ROW, from, ROW, ROW / 2, ROWS, hipMemcpyHostToHost, stream));
    CHECK_BYTES(to[2] + SIZE - ROW, from + SIZE - ROW, ROW / 2);
}
