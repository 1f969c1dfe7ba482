/* Sizes and offsets round 4 GiB, where a 32-bit count goes wrong. */
#include "kernels.h"
#include "suite.h"

static const size_t span = 4 * GIB + 64 * KIB;

static void release(void *memory)
{
    (void)hipFree(memory);
}

static uint8_t *allocate_span(void)
{
    size_t available = 0;
    size_t total = 0;
    void *memory = NULL;
    OK(hipMemGetInfo(&available, &total));
    if (available < span + 64 * MIB)
        case_skip("the GPU has too little memory");
    OK(hipMalloc(&memory, span));
    at_case_end(release, memory);
    return memory;
}

CASE(offsets_above_4_gib_do_not_wrap, "hipMalloc hipMemcpy hipMemset hipMemGetAddressRange", ANYWHERE)
{
    uint8_t *memory = allocate_span();
    uint8_t *boundary = memory + 4 * GIB;
    uint8_t *expected = pattern_buffer(8192, 1);
    hipDeviceptr_t base = 0;
    size_t size = 0;
    OK(hipMemGetAddressRange(&base, &size, (hipDeviceptr_t)(memory + span - 1)));
    CHECK(base == (hipDeviceptr_t)memory);
    CHECK_EQUAL(size, span);

    OK(hipMemset(memory, 0, 4096));
    OK(hipMemcpy(boundary - 4096, expected, 8192, hipMemcpyHostToDevice));
    OK(hipMemset(boundary - 8, 0x5a, 16));
    OK(launch_fill(NULL, (uint32_t *)(boundary + 64), 0x01010101, 4));
    memset(expected + 4088, 0x5a, 16);
    memset(expected + 4096 + 64, 1, 16);
    CHECK_DEVICE_BYTES(boundary - 4096, expected, 8192);
    CHECK_DEVICE_BYTES(memory, host_buffer(4096), 4096);
}

CASE(fill_above_4_gib_is_bounded, "hipMemset", ANYWHERE)
{
    FAILS(hipMemset(allocate_span() + 4 * GIB, 0, 4 * GIB), hipErrorInvalidValue);
}

static void release_pinned(void *memory)
{
    (void)hipHostFree(memory);
}

/* Each word holds its own offset. */
static bool holds_offsets(const uint64_t *words, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(*words); i++)
        if (words[i] != i)
            return false;
    return true;
}

CASE(copies_round_4_gib_arrive_whole, "hipMemcpy hipMemcpyAsync", LARGE)
{
    static const size_t sizes[] = {4 * GIB - 8, 4 * GIB, 4 * GIB + 8};
    uint8_t *memory = allocate_span();
    uint64_t *pinned = NULL;
    OK(hipHostMalloc((void **)&pinned, span, hipHostMallocDefault));
    at_case_end(release_pinned, pinned);
    for (size_t i = 0; i < span / sizeof(*pinned); i++)
        pinned[i] = i;
    OK(hipMemcpy(memory, pinned, span, hipMemcpyHostToDevice));

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        memset(pinned, 0xff, span);
        OK(hipMemcpyAsync(pinned, memory, sizes[i], hipMemcpyDeviceToHost, NULL));
        OK(hipStreamSynchronize(NULL));
        CHECK(holds_offsets(pinned, sizes[i]));
        CHECK(pinned[sizes[i] / sizeof(*pinned)] == UINT64_MAX);
    }
}

CASE(fill_of_more_than_4_gib_reaches_its_end, "hipMemset", LARGE)
{
    uint8_t *memory = allocate_span();
    OK(hipMemset(memory + span - 8, 0, 8));
    OK(hipMemset(memory + 1, 0x77, span - 4));
    for (size_t at = 4; at < span - 8; at += 64 * MIB - 4)
        CHECK_EQUAL(device_word(memory + at), 0x77777777);
    CHECK_EQUAL(device_word(memory + 4 * GIB), 0x77777777);
    CHECK_EQUAL(device_word(memory + span - 4), 0x77);
}
