/* The rows about copies and allocations. */
#include <stdlib.h>
#include <string.h>

#include "hip_rows.h"

enum {
    SMALL = 64,
    PAGE = 4096,
    LARGE = 4 << 20,
    MANY_ALLOCATIONS = 100000,
    PATTERN = 0x5a,
};

/* Before a row, its source holds PATTERN and its target zeros. */
static size_t size;
static unsigned char *pinned, *pageable, *device_source, *device_target;

static void *allocations[MANY_ALLOCATIONS];
static size_t next_allocation;
static hipPointerAttribute_t attributes;

static void make_buffers(size_t bytes, int host_fill)
{
    size = bytes;
    pageable = malloc(size);
    if (!pageable)
        bench_fail("out of memory");
    CHECK(hipHostMalloc((void **)&pinned, size, hipHostMallocDefault));
    CHECK(hipMalloc((void **)&device_source, size));
    CHECK(hipMalloc((void **)&device_target, size));
    memset(pageable, host_fill, size);
    memset(pinned, host_fill, size);
    CHECK(hipMemset(device_source, PATTERN, size));
    CHECK(hipMemset(device_target, 0, size));
    drain_device();
}

static void small_sources(void)
{
    make_buffers(SMALL, PATTERN);
}

static void small_targets(void)
{
    make_buffers(SMALL, 0);
}

static void large_sources(void)
{
    make_buffers(LARGE, PATTERN);
}

static void large_targets(void)
{
    make_buffers(LARGE, 0);
}

static void expect_pattern(const unsigned char *bytes)
{
    for (size_t i = 0; i < size; i++)
        if (bytes[i] != PATTERN)
            bench_fail("byte %zu of the target was not written", i);
}

static void verify_pinned(uint64_t calls)
{
    (void)calls;
    expect_pattern(pinned);
}

static void verify_pageable(uint64_t calls)
{
    (void)calls;
    expect_pattern(pageable);
}

static void verify_device(uint64_t calls)
{
    memset(pageable, 0, size);
    CHECK(hipMemcpy(pageable, device_target, size, hipMemcpyDeviceToHost));
    verify_pageable(calls);
}

static void copy_to_device(void)
{
    CHECK(hipMemcpyAsync(device_target, pinned, size, hipMemcpyHostToDevice, stream));
}

static void copy_pageable(void)
{
    CHECK(hipMemcpyAsync(device_target, pageable, size, hipMemcpyHostToDevice, stream));
}

static void copy_to_host(void)
{
    CHECK(hipMemcpyAsync(pinned, device_source, size, hipMemcpyDeviceToHost, stream));
}

static void copy_on_device(void)
{
    CHECK(hipMemcpyAsync(device_target, device_source, size, hipMemcpyDeviceToDevice, stream));
}

/* One large copy keeps a GPU busy for long, so these go one at a time. */
static void large_on_device(void)
{
    CHECK(hipMemcpyAsync(device_target, device_source, size, hipMemcpyDeviceToDevice, stream));
    CHECK(hipStreamSynchronize(stream));
}

static void fill(void)
{
    CHECK(hipMemsetAsync(device_target, PATTERN, size, stream));
}

static void large_to_device(void)
{
    CHECK(hipMemcpy(device_target, pinned, size, hipMemcpyHostToDevice));
}

static void large_pageable(void)
{
    CHECK(hipMemcpy(device_target, pageable, size, hipMemcpyHostToDevice));
}

static void large_to_host(void)
{
    CHECK(hipMemcpy(pageable, device_source, size, hipMemcpyDeviceToHost));
}

/* A live allocation keeps ROCr's block, as in any real program. Otherwise each call would go to the driver. */
static void keep_block(void)
{
    CHECK(hipMalloc(&allocations[1], PAGE));
}

static void keep_block_and_streams(void)
{
    keep_block();
    add_idle_streams();
}

static void malloc_and_free(void)
{
    CHECK(hipMalloc(&allocations[0], PAGE));
    CHECK(hipFree(allocations[0]));
}

static void malloc_and_free_async(void)
{
    CHECK(hipMallocAsync(&allocations[0], PAGE, stream));
    CHECK(hipFreeAsync(allocations[0], stream));
}

static void verify_allocated(uint64_t calls)
{
    (void)calls;
    if (!allocations[0])
        bench_fail("nothing was allocated");
}

static void allocate_many(void)
{
    for (size_t i = 0; i < MANY_ALLOCATIONS; i++)
        CHECK(hipMalloc(&allocations[i], PAGE));
}

/* A large step, so that remembering the last answer does not help. */
static void get_attributes(void)
{
    next_allocation += 7919;
    next_allocation -= next_allocation >= MANY_ALLOCATIONS ? MANY_ALLOCATIONS : 0;
    CHECK(hipPointerGetAttributes(&attributes, allocations[next_allocation]));
}

static void verify_attributes(uint64_t calls)
{
    (void)calls;
    if (attributes.devicePointer != allocations[next_allocation])
        bench_fail("the attributes are those of another pointer");
}

const struct bench_work memory_rows[] = {
    {"copy-to-device", small_sources, copy_to_device, drain_device, .verify = verify_device},
    {"copy-pageable", small_sources, copy_pageable, drain_device, .verify = verify_device},
    {"copy-to-host", small_targets, copy_to_host, drain_device, .verify = verify_pinned},
    {"copy-on-device", small_targets, copy_on_device, drain_device, .verify = verify_device},
    {"memset", small_targets, fill, drain_device, .verify = verify_device},
    {"large-to-device", large_sources, large_to_device, .verify = verify_device},
    {"large-pageable", large_sources, large_pageable, .verify = verify_device},
    {"large-to-host", large_targets, large_to_host, .verify = verify_pageable},
    {"large-on-device", large_targets, large_on_device, .verify = verify_device},
    {"malloc-free", keep_block, malloc_and_free, .verify = verify_allocated},
    {"malloc-free-1000", keep_block_and_streams, malloc_and_free, .verify = verify_allocated},
    {"malloc-async", .call = malloc_and_free_async, drain_device, verify_allocated},
    {"pointer-attributes", allocate_many, get_attributes, .verify = verify_attributes},
    {0},
};
