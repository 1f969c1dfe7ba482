/* Stream-ordered memory. */
#include <unistd.h>

#include "kernels.h"
#include "suite.h"

static void destroy_pool(void *pool)
{
    (void)hipMemPoolDestroy(pool);
}

static hipMemPool_t new_pool(hipMemAllocationHandleType sharing)
{
    hipMemPool_t pool = NULL;
    OK(hipMemPoolCreate(&pool, &(hipMemPoolProps){.allocType = hipMemAllocationTypePinned,
                                                  .handleTypes = sharing,
                                                  .location = {hipMemLocationTypeDevice, 0}}));
    at_case_end(destroy_pool, pool);
    return pool;
}

static uint64_t figure(hipMemPool_t pool, hipMemPoolAttr attribute)
{
    uint64_t value = UINT64_MAX - 1;
    OK(hipMemPoolGetAttribute(pool, attribute, &value));
    return value;
}

static uint32_t *from_pool(hipMemPool_t pool, size_t bytes, hipStream_t stream)
{
    uint32_t *memory = NULL;
    OK(hipMallocFromPoolAsync((void **)&memory, bytes, pool, stream));
    return memory;
}

CASE(pool_holds_what_its_threshold_allows,
     "hipMemPoolCreate hipMallocFromPoolAsync hipFreeAsync hipMemPoolSetAttribute hipMemPoolGetAttribute "
     "hipMemPoolTrimTo",
     ANYWHERE)
{
    hipMemPool_t pool = new_pool(hipMemHandleTypeNone);
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &(uint64_t){UINT64_MAX}));
    uint32_t *blocks[] = {from_pool(pool, 64 * MIB, stream), from_pool(pool, 64 * MIB, stream),
                          from_pool(pool, 64 * MIB, stream)};
    CHECK_EQUAL(figure(pool, hipMemPoolAttrUsedMemCurrent), 192 * MIB);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        OK(hipFreeAsync(blocks[i], stream));
    OK(hipStreamSynchronize(stream));
    CHECK(figure(pool, hipMemPoolAttrReservedMemCurrent) >= 192 * MIB);
    CHECK_EQUAL(figure(pool, hipMemPoolAttrUsedMemCurrent), 0);
    CHECK_EQUAL(figure(pool, hipMemPoolAttrUsedMemHigh), 192 * MIB);
    OK(hipMemPoolTrimTo(pool, 0));
    CHECK_EQUAL(figure(pool, hipMemPoolAttrReservedMemCurrent), 0);

    OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &(uint64_t){0}));
    OK(hipFreeAsync(from_pool(pool, MIB, stream), stream));
    OK(hipStreamSynchronize(stream));
    CHECK_EQUAL(figure(pool, hipMemPoolAttrReservedMemCurrent), 0);
    FAILS(hipMemPoolSetAttribute(pool, hipMemPoolAttrUsedMemHigh, &(uint64_t){1}), hipErrorInvalidValue);
}

CASE(wait_for_an_event_gives_back_what_was_freed_before_it, "hipEventSynchronize", ANYWHERE)
{
    hipMemPool_t pool = new_pool(hipMemHandleTypeNone);
    hipStream_t streams[] = {new_stream(hipStreamNonBlocking), NULL};
    hipEvent_t event = new_event(hipEventDisableTiming);
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        uint32_t *block = from_pool(pool, 32 * MIB, streams[i]);
        OK(launch_fill(streams[i], block, 7, 1));
        OK(hipFreeAsync(block, streams[i]));
        OK(hipEventRecord(event, streams[i]));
        struct gate *gate = gate_shut(streams[i]);
        OK(hipEventSynchronize(event));
        CHECK_EQUAL(figure(pool, hipMemPoolAttrReservedMemCurrent), 0);
        gate_open(gate);
        OK(hipStreamSynchronize(streams[i]));
    }
}

CASE(freed_block_goes_only_to_work_that_follows, "hipFreeAsync", ANYWHERE)
{
    hipMemPool_t pool = new_pool(hipMemHandleTypeNone);
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    hipStream_t other = new_stream(hipStreamNonBlocking);
    hipEvent_t event = new_event(hipEventDisableTiming);
    OK(hipMemPoolSetAttribute(pool, hipMemPoolReuseAllowInternalDependencies, &(int){0}));
    struct gate *gate = gate_shut(stream);
    uint32_t *first = from_pool(pool, 32 * MIB, stream);
    OK(hipFreeAsync(first, stream));
    CHECK(from_pool(pool, 32 * MIB, stream) == first);
    OK(hipFreeAsync(first, stream));

    uint32_t *unordered = from_pool(pool, 32 * MIB, other);
    CHECK(unordered != first);
    OK(hipEventRecord(event, stream));
    OK(hipStreamWaitEvent(other, event, 0));
    uint32_t *ordered = from_pool(pool, 32 * MIB, other);
    CHECK(ordered == first);
    gate_open(gate);
    OK(hipFree(unordered));
    OK(hipFree(ordered));
}

static hipMemPool_t new_limited_pool(size_t size)
{
    hipMemPool_t pool = NULL;
    OK(hipMemPoolCreate(&pool, &(hipMemPoolProps){.allocType = hipMemAllocationTypePinned,
                                                  .location = {hipMemLocationTypeDevice, 0},
                                                  .maxSize = size}));
    at_case_end(destroy_pool, pool);
    return pool;
}

CASE(pool_gives_out_all_of_its_size, "hipMallocFromPoolAsync", AMD_ONLY)
{
    uint32_t *blocks[8];
    hipMemPool_t pool = new_limited_pool(COUNT_OF(blocks) * 3 * MIB);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = from_pool(pool, 3 * MIB, NULL);
    FAILS(hipMallocFromPoolAsync(&(void *){0}, 3 * MIB, pool, NULL), hipErrorOutOfMemory);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        OK(hipFree(blocks[i]));
}

CASE(gaps_do_not_take_a_pool_past_its_size, "hipMallocFromPoolAsync", LIBHIP_ONLY)
{
    hipMemPool_t pool = new_limited_pool(64 * MIB);
    OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &(uint64_t){UINT64_MAX}));
    OK(hipFreeAsync(from_pool(pool, 64 * MIB, NULL), NULL));
    void *gap = from_pool(pool, 31 * MIB, NULL);
    void *small = from_pool(pool, 512, NULL);
    OK(hipFree(gap));
    void *large = from_pool(pool, 60 * MIB, NULL);
    FAILS(hipMallocFromPoolAsync(&gap, 31 * MIB, pool, NULL), hipErrorOutOfMemory);
    OK(hipFree(small));
    OK(hipFree(large));
}

/* Three neighbours: one that another stream may still use, one that is idle, and one that this stream has freed. */
CASE(full_pool_joins_an_idle_block_to_the_streams_own, "hipMallocFromPoolAsync", LIBHIP_ONLY)
{
    hipMemPool_t pool = new_limited_pool(6 * MIB);
    hipStream_t streams[3];
    struct gate *gates[3];
    void *blocks[3];
    OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &(uint64_t){UINT64_MAX}));
    OK(hipMemPoolSetAttribute(pool, hipMemPoolReuseAllowInternalDependencies, &(int){0}));
    OK(hipFreeAsync(from_pool(pool, 6 * MIB, NULL), NULL));
    for (size_t i = 0; i < 3; i++) {
        streams[i] = new_stream(hipStreamNonBlocking);
        blocks[i] = from_pool(pool, 2 * MIB, streams[i]);
    }
    for (size_t i = 0; i < 3; i++) {
        gates[i] = gate_shut(streams[i]);
        OK(hipFreeAsync(blocks[i], streams[i]));
    }
    gate_open(gates[1]);
    OK(hipStreamSynchronize(streams[1]));
    void *joined = from_pool(pool, 4 * MIB, streams[2]);
    CHECK(joined == blocks[1]);
    gate_open(gates[0]);
    gate_open(gates[2]);
    OK(hipFree(joined));
}

CASE(buffers_freed_on_a_second_stream_keep_their_data_until_then, "hipMallocAsync", ANYWHERE)
{
    enum {
        ROUNDS = 200
    };
    hipStream_t producer = new_stream(hipStreamNonBlocking);
    hipStream_t consumer = new_stream(hipStreamNonBlocking);
    hipEvent_t filled = new_event(hipEventDisableTiming);
    uint32_t *in = memcpy(pinned_buffer(ROUNDS * sizeof(uint32_t)), pattern_buffer(ROUNDS * sizeof(uint32_t), 1),
                          ROUNDS * sizeof(uint32_t));
    uint32_t *out = pinned_buffer(ROUNDS * sizeof(uint32_t));
    for (int i = 0; i < ROUNDS; i++) {
        uint32_t *block = NULL;
        OK(hipMallocAsync((void **)&block, (size_t)4096 << i % 9, producer));
        OK(hipMemcpyAsync(block, in + i, sizeof(uint32_t), hipMemcpyHostToDevice, producer));
        OK(hipEventRecord(filled, producer));
        OK(hipStreamWaitEvent(consumer, filled, 0));
        OK(launch_copy(consumer, out + i, block, 1));
        OK(hipFreeAsync(block, consumer));
        if (i % 7 == 0)
            OK(hipStreamSynchronize(producer));
    }
    OK(hipStreamSynchronize(consumer));
    CHECK_BYTES(out, in, ROUNDS * sizeof(uint32_t));
}

CASE(device_has_a_default_and_a_current_pool,
     "hipDeviceGetDefaultMemPool hipDeviceGetMemPool hipDeviceSetMemPool hipMemPoolDestroy", ANYWHERE)
{
    hipMemPool_t first = NULL;
    hipMemPool_t current = NULL;
    hipMemPool_t own = NULL;
    void *block = NULL;
    OK(hipDeviceGetDefaultMemPool(&first, 0));
    FAILS(hipMemPoolDestroy(first), hipErrorInvalidValue);
    OK(hipMemPoolCreate(
        &own, &(hipMemPoolProps){.allocType = hipMemAllocationTypePinned, .location = {hipMemLocationTypeDevice, 0}}));
    OK(hipDeviceSetMemPool(0, own));
    OK(hipMallocAsync(&block, 4096, NULL));
    CHECK_EQUAL(figure(own, hipMemPoolAttrUsedMemCurrent), 4096);

    /* A pool outlives its handle while it has blocks. */
    OK(hipMemPoolDestroy(own));
    OK(hipDeviceGetMemPool(&current, 0));
    CHECK(first && current == first);
    OK(launch_fill(NULL, block, 7, 1));
    CHECK_EQUAL(device_word(block), 7);
    OK(hipFreeAsync(block, NULL));
    FAILS(hipMallocAsync(&block, (size_t)1 << 50, NULL), hipErrorOutOfMemory);
}

CASE(pool_is_opened_to_a_peer, "hipMemPoolSetAccess hipMemPoolGetAccess", TWO_GPUS)
{
    int reaches = 0;
    OK(hipDeviceCanAccessPeer(&reaches, 1, 0));
    if (!reaches)
        case_skip("the GPUs cannot reach each other");
    hipMemPool_t pool = new_pool(hipMemHandleTypeNone);
    uint32_t *before = from_pool(pool, 4096, NULL);
    hipMemAccessDesc access = {{hipMemLocationTypeDevice, 1}, hipMemAccessFlagsProtReadWrite};
    hipMemAccessFlags flags = hipMemAccessFlagsProtRead;
    OK(hipMemPoolGetAccess(&flags, pool, &access.location));
    CHECK_EQUAL(flags, hipMemAccessFlagsProtNone);
    OK(hipMemPoolSetAccess(pool, &access, 1));
    OK(hipMemPoolGetAccess(&flags, pool, &access.location));
    REQUIRE(flags == hipMemAccessFlagsProtReadWrite);
    uint32_t *after = from_pool(pool, 8 * MIB, NULL);
    OK(hipStreamSynchronize(NULL));
    OK(hipSetDevice(1));
    OK(launch_fill(NULL, before, 7, 1));
    OK(launch_copy(NULL, after, before, 1));
    CHECK_EQUAL(device_word(after), 7);
    OK(hipFree(before));
    OK(hipFree(after));
}

struct shared_block {
    int descriptor;
    hipMemPoolPtrExportData pointer;
};

CHILD(use_shared_pool)
{
    struct shared_block shared;
    hipMemPool_t pool = NULL;
    uint32_t *words = NULL;
    parent_receive(&shared, sizeof(shared));
    OK(hipMemPoolImportFromShareableHandle(&pool, (void *)(intptr_t)shared.descriptor,
                                           hipMemHandleTypePosixFileDescriptor, 0));
    OK(hipMemPoolImportPointer((void **)&words, pool, &shared.pointer));
    OK(launch_step(NULL, words, words + 1, 1, 1));
    OK(hipStreamSynchronize(NULL));
    OK(hipFree(words));
}

CASE(pool_is_shared_with_another_process,
     "hipMemPoolExportToShareableHandle hipMemPoolImportFromShareableHandle hipMemPoolExportPointer "
     "hipMemPoolImportPointer",
     ANYWHERE)
{
    hipMemPool_t pool = new_pool(hipMemHandleTypePosixFileDescriptor);
    uint32_t *neighbour = from_pool(pool, 512, NULL);
    uint32_t *words = from_pool(pool, 512, NULL);
    int descriptor = -1;
    OK(launch_fill(NULL, words, 7, 2));
    OK(hipStreamSynchronize(NULL));
    OK(hipMemPoolExportToShareableHandle(&descriptor, pool, hipMemHandleTypePosixFileDescriptor, 0));
    /* A duplicate is inherited. */
    struct shared_block shared = {.descriptor = dup(descriptor)};
    OK(hipMemPoolExportPointer(&shared.pointer, words));
    struct child *child = child_start("use_shared_pool", NULL);
    child_send(child, &shared, sizeof(shared));
    child_finish(child);
    CHECK_EQUAL(device_word(words), STEP(7, 7, 1));
    close(shared.descriptor);
    close(descriptor);
    OK(hipFree(words));
    OK(hipFree(neighbour));
}

static void grow_or_wait(int index, void *data)
{
    hipStream_t stream = new_stream(hipStreamDefault);
    hipEvent_t event = new_event(0);
    (void)data;
    for (size_t i = 1; i <= 30; i++) {
        void *block = NULL;
        if (index == 0)
            OK(hipMallocAsync(&block, i * MIB, stream));
        OK(hipEventRecord(event, stream));
        index == 0 ? OK(hipFreeAsync(block, stream)) : OK(hipEventSynchronize(event));
    }
}

CASE(growing_a_pool_does_not_block_a_waiting_thread, "hipMallocAsync", ALONE)
{
    run_threads(grow_or_wait, 2, NULL);
}

/* Leaves all of the device's memory with its default pool, unused. */
static void fill_default_pool(void)
{
    hipMemPool_t pool = NULL;
    size_t total = 0;
    size_t count = 0;
    OK(hipDeviceGetDefaultMemPool(&pool, 0));
    OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &(uint64_t){UINT64_MAX}));
    OK(hipMemGetInfo(&(size_t){0}, &total));
    void **blocks = (void **)host_buffer((total / (2 * MIB) + 1) * sizeof(*blocks));
    while (count <= total / (2 * MIB) && hipMallocAsync(&blocks[count], 2 * MIB, NULL) == hipSuccess)
        count++;
    while (count)
        OK(hipFreeAsync(blocks[--count], NULL));
}

CHILD(load_after_pool)
{
    fill_default_pool();
    OK(hipModuleLoad(&(hipModule_t){0}, built_file_path("module.bundle")));
}

/* The first fill of a process loads the library's own kernels. */
CHILD(fill_after_pool)
{
    uint32_t *word = pinned_buffer(sizeof(*word));
    fill_default_pool();
    OK(hipMemset(word, 7, sizeof(*word)));
    CHECK_EQUAL(*word, 0x07070707);
}

CASE(module_gets_the_memory_of_an_idle_pool, "hipMallocAsync", LIBHIP_ONLY)
{
    child_finish(child_start("load_after_pool", "VGPU_VRAM=128M", NULL));
}

CASE(first_fill_gets_the_memory_of_an_idle_pool, "hipMallocAsync", LIBHIP_ONLY)
{
    child_finish(child_start("fill_after_pool", "VGPU_VRAM=128M", NULL));
}
