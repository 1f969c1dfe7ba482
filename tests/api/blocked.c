/* Calls that must return, and work that must end, while a kernel elsewhere waits for the calling thread. */
#include <dirent.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "arrays.h"

#include "kernels.h"
#include "suite.h"

#define COPY_BYTES (2 * MIB) /* enough for a DMA engine, between GPUs too */

static const hipMemAccessDesc for_device_1 = {{hipMemLocationTypeDevice, 1}, hipMemAccessFlagsProtReadWrite};

/* A stream of device 1, which may reach device 0's memory. Leaves device 0 current. */
static hipStream_t stream_of_peer(void)
{
    int can = 0;
    OK(hipDeviceCanAccessPeer(&can, 1, 0));
    if (!can)
        case_skip("the GPUs cannot reach each other");
    OK(hipSetDevice(1));
    OK(hipDeviceEnablePeerAccess(0, 0));
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    OK(hipSetDevice(0));
    return stream;
}

CASE(free_does_not_wait_for_another_gpu, "hipFree hipHostFree hipHostUnregister", TWO_GPUS | ALONE | AMD_ONLY)
{
    hipStream_t peer = stream_of_peer();
    void *registered = host_buffer(4 * KIB);
    void *memory[3];
    OK(hipMalloc(&memory[0], 4 * KIB));
    OK(hipMallocManaged(&memory[1], 4 * KIB, hipMemAttachGlobal));
    OK(hipHostMalloc(&memory[2], 4 * KIB, hipHostMallocPortable));
    OK(hipHostRegister(registered, 4 * KIB, hipHostRegisterPortable));
    OK(hipSetDevice(1));
    struct gate *gate = gate_shut(peer);
    OK(hipSetDevice(0));

    OK(hipFree(memory[0]));
    OK(hipFree(memory[1]));
    OK(hipHostFree(memory[2]));
    OK(hipHostUnregister(registered));
    FAILS(hipStreamQuery(peer), hipErrorNotReady);
    REFUSED(hipFree(memory[0]));
    gate_open(gate);
    OK(hipStreamSynchronize(peer));
}

static size_t free_bytes(void)
{
    size_t bytes = 0;
    OK(hipMemGetInfo(&bytes, NULL));
    return bytes;
}

CASE(freed_memory_outlasts_the_work_of_another_gpu, "hipFree hipHostFree", TWO_GPUS | ALONE | LIBHIP_ONLY)
{
    hipStream_t peer = stream_of_peer();
    uint32_t *seen = pinned_buffer(2 * sizeof(uint32_t));
    uint32_t *device = NULL;
    uint32_t *pinned = NULL;
    OK(hipMalloc((void **)&device, 64 * MIB));
    OK(hipHostMalloc((void **)&pinned, 4 * KIB, hipHostMallocPortable));
    OK(launch_fill(NULL, device, 41, 1));
    OK(launch_fill(NULL, pinned, 42, 1));
    OK(hipDeviceSynchronize());
    size_t before = free_bytes();

    OK(hipSetDevice(1));
    struct gate *gate = gate_shut(peer);
    OK(launch_copy(peer, seen, device, 1));
    OK(launch_copy(peer, seen + 1, pinned, 1));
    OK(hipSetDevice(0));
    OK(hipFree(device));
    OK(hipHostFree(pinned));
    FAILS(hipMalloc((void **)&device, (size_t)1 << 46), hipErrorOutOfMemory);
    OK(hipMalloc((void **)&device, 64 * MIB));
    OK(launch_fill(NULL, device, 99, 1));
    OK(hipFree(device));
    gate_open(gate);
    OK(hipStreamSynchronize(peer));
    CHECK_BYTES(seen, ((const uint32_t[]){41, 42}), 2 * sizeof(uint32_t));
    CHECK(free_bytes() >= before + 32 * MIB);
}

CASE(unregistered_and_pooled_memory_outlast_the_work_of_another_gpu, "hipHostUnregister hipFree",
     TWO_GPUS | ALONE | LIBHIP_ONLY)
{
    hipStream_t peer = stream_of_peer();
    uint32_t *seen = pinned_buffer(2 * sizeof(uint32_t));
    uint32_t *registered = host_buffer(4 * KIB);
    uint32_t *mapped = NULL;
    uint32_t *block = NULL;
    void *too_much = NULL;
    hipMemPool_t pool = NULL;
    OK(hipDeviceGetDefaultMemPool(&pool, 0));
    OK(hipMemPoolSetAccess(pool, &for_device_1, 1));
    OK(hipMallocAsync((void **)&block, 4 * KIB, NULL));
    OK(launch_fill(NULL, block, 41, 1));
    OK(hipHostRegister(registered, 4 * KIB, hipHostRegisterPortable));
    OK(hipHostGetDevicePointer((void **)&mapped, registered, 0));
    *registered = 42;
    OK(hipDeviceSynchronize());

    OK(hipSetDevice(1));
    struct gate *gate = gate_shut(peer);
    OK(launch_copy(peer, seen, block, 1));
    OK(launch_copy(peer, seen + 1, mapped, 1));
    OK(hipSetDevice(0));
    OK(hipFree(block));
    REFUSED(hipFree(block));
    OK(hipHostUnregister(registered));
    FAILS(hipMalloc(&too_much, (size_t)1 << 46), hipErrorOutOfMemory);
    OK(hipMallocAsync((void **)&block, 4 * KIB, NULL));
    OK(launch_fill(NULL, block, 99, 1));
    OK(hipDeviceSynchronize());
    gate_open(gate);
    OK(hipStreamSynchronize(peer));
    CHECK_BYTES(seen, ((const uint32_t[]){41, 42}), 2 * sizeof(uint32_t));
}

/* Launches a graph that allocates on device 0, for devices 1 to `peers` too. */
static void *allocate_by_graph(size_t size, size_t peers, hipGraphExec_t *executable)
{
    const hipMemAccessDesc access[] = {for_device_1, {{hipMemLocationTypeDevice, 2}, hipMemAccessFlagsProtReadWrite}};
    hipMemAllocNodeParams wanted = {
        .poolProps = {.allocType = hipMemAllocationTypePinned, .location = {hipMemLocationTypeDevice, 0}},
        .accessDescs = access,
        .accessDescCount = peers,
        .bytesize = size};
    hipGraph_t graph = NULL;
    OK(hipGraphCreate(&graph, 0));
    OK(hipGraphAddMemAllocNode(&(hipGraphNode_t){0}, graph, NULL, 0, &wanted));
    OK(hipGraphInstantiateWithFlags(executable, graph, 0));
    OK(hipGraphDestroy(graph));
    OK(hipGraphLaunch(*executable, NULL));
    return wanted.dptr;
}

CASE(memory_of_a_graph_outlasts_the_work_of_another_gpu, "hipFree", TWO_GPUS | ALONE | LIBHIP_ONLY)
{
    hipStream_t peer = stream_of_peer();
    uint32_t *seen = pinned_buffer(sizeof(uint32_t));
    hipGraphExec_t executable = NULL;
    uint32_t *memory = allocate_by_graph(4 * KIB, 1, &executable);
    OK(launch_fill(NULL, memory, 41, 1));
    OK(hipDeviceSynchronize());

    OK(hipSetDevice(1));
    struct gate *gate = gate_shut(peer);
    OK(launch_copy(peer, seen, memory, 1));
    OK(hipSetDevice(0));
    OK(hipFree(memory));
    REFUSED(hipFree(memory));
    OK(hipDeviceGraphMemTrim(0));
    OK(hipGraphLaunch(executable, NULL));
    OK(launch_fill(NULL, memory, 99, 1));
    FAILS(hipStreamQuery(peer), hipErrorNotReady);
    gate_open(gate);
    OK(hipStreamSynchronize(peer));
    CHECK_EQUAL(*seen, 41);
    OK(hipFree(memory));
    OK(hipGraphExecDestroy(executable));
}

/* Holds up a new stream of another device. Leaves device 0 current. */
static struct gate *block_device(int device)
{
    OK(hipSetDevice(device));
    struct gate *gate = gate_shut(new_stream(hipStreamNonBlocking));
    OK(hipSetDevice(0));
    return gate;
}

CHILD(free_for_two_peers)
{
    int count = 0;
    int can = 0;
    OK(hipGetDeviceCount(&count));
    if (count >= 3)
        OK(hipDeviceCanAccessPeer(&can, 2, 0));
    REQUIRE(can || !on_virtual_gpu());
    for (int first = 1; can && first <= 2; first++) {
        void *memory = allocate_by_graph(4 * KIB, 2, &(hipGraphExec_t){0});
        struct gate *gates[] = {block_device(first), block_device(3 - first)};
        OK(hipFree(memory));
        gate_open(gates[0]);
        OK(hipSetDevice(first));
        OK(hipDeviceSynchronize());
        gate_open(gates[1]);
        OK(hipSetDevice(0));
    }
}

CASE(free_of_a_graphs_memory_makes_no_peer_wait_for_another, "hipFree", TWO_GPUS | ALONE | LIBHIP_ONLY)
{
    stream_of_peer();
    child_finish(child_start("free_for_two_peers", "VGPU_GPUS=3", NULL));
}

CASE(graph_allocates_again_while_another_gpu_is_blocked, "hipFree hipGraphLaunch", TWO_GPUS | ALONE | LIBHIP_ONLY)
{
    stream_of_peer();
    hipGraphExec_t executable = NULL;
    uint32_t *memory = allocate_by_graph(4 * KIB, 1, &executable);
    struct gate *gate = block_device(1);
    OK(hipFree(memory));
    OK(hipGraphLaunch(executable, NULL));
    OK(launch_fill(NULL, memory, 99, 1));
    CHECK_EQUAL(device_word(memory), 99);
    gate_open(gate);
}

CASE(memory_of_a_graph_is_trimmed_after_the_work_of_another_gpu, "hipDeviceGraphMemTrim",
     TWO_GPUS | ALONE | LIBHIP_ONLY)
{
    uint64_t reserved = 1;
    stream_of_peer();
    void *memory = allocate_by_graph(4 * KIB, 1, &(hipGraphExec_t){0});
    struct gate *gate = block_device(1);
    OK(hipFree(memory));
    gate_open(gate);
    OK(hipSetDevice(1));
    OK(hipDeviceSynchronize());
    OK(hipDeviceGraphMemTrim(0));
    OK(hipDeviceGetGraphMemAttribute(0, hipGraphMemAttrReservedMemCurrent, &reserved));
    CHECK_EQUAL(reserved, 0);
}

CASE(array_outlasts_the_work_of_another_gpu, "hipFreeArray", TWO_GPUS | ALONE | LIBHIP_ONLY)
{
    const size_t row = 4 * KIB;
    const hipChannelFormatDesc bytes = {8, 0, 0, 0, hipChannelFormatKindUnsigned};
    need_images();
    hipStream_t peer = stream_of_peer();
    void *pattern = pattern_buffer(row, 1);
    void *seen = pinned_buffer(row);
    hipArray_t array = NULL;
    OK(hipMallocArray(&array, &bytes, row, 4 * KIB, 0));
    OK(hipMemcpy2DToArray(array, 0, 0, pattern, row, row, 1, hipMemcpyHostToDevice));

    OK(hipSetDevice(1));
    struct gate *gate = gate_shut(peer);
    OK(hipMemcpy2DFromArrayAsync(seen, row, array, 0, 0, row, 1, hipMemcpyDeviceToHost, peer));
    OK(hipSetDevice(0));
    OK(hipFreeArray(array));
    gate_open(gate);
    OK(hipStreamSynchronize(peer));
    CHECK_BYTES(seen, pattern, row);
}

CASE(reset_does_not_wait_for_a_peer, "hipDeviceReset", TWO_GPUS | ALONE | LIBHIP_ONLY)
{
    hipStream_t peer = stream_of_peer();
    OK(hipDeviceEnablePeerAccess(1, 0));
    OK(hipSetDevice(1));
    struct gate *gate = gate_shut(peer);
    OK(hipSetDevice(0));
    OK(hipDeviceReset());
    FAILS(hipDeviceDisablePeerAccess(1), hipErrorPeerAccessNotEnabled);
    OK(hipSetDevice(1));
    FAILS(hipDeviceDisablePeerAccess(0), hipErrorPeerAccessNotEnabled);
    gate_open(gate);
    OK(hipStreamSynchronize(peer));
}

/* A stream of device 1, which has no access to device 0's memory, copies some of that. */
static void check_copy_outlasts_its_source(size_t size)
{
    void *pattern = pattern_buffer(size, 1);
    void *seen = pinned_buffer(size);
    void *source = NULL;
    OK(hipMalloc(&source, 4 * MIB));
    OK(hipMemcpy(source, pattern, size, hipMemcpyHostToDevice));

    OK(hipSetDevice(1));
    hipStream_t stranger = new_stream(hipStreamNonBlocking);
    struct gate *gate = gate_shut(stranger);
    OK(hipMemcpyAsync(seen, source, size, hipMemcpyDeviceToHost, stranger));
    OK(hipSetDevice(0));
    OK(hipDeviceSynchronize());
    OK(hipFree(source));
    gate_open(gate);
    OK(hipStreamSynchronize(stranger));
    CHECK_BYTES(seen, pattern, size);
}

CASE(large_copy_in_another_gpus_stream_outlasts_a_free, "hipMemcpyAsync", TWO_GPUS | ALONE | LIBHIP_ONLY | CONCURRENT)
{
    check_copy_outlasts_its_source(COPY_BYTES);
}

CASE(small_copy_in_another_gpus_stream_outlasts_a_free, "hipMemcpyAsync", TWO_GPUS | ALONE | LIBHIP_ONLY | CONCURRENT)
{
    check_copy_outlasts_its_source(KIB);
}

CASE(copy_in_another_gpus_stream_outlasts_an_unload, "hipModuleUnload", TWO_GPUS | ALONE | LIBHIP_ONLY | CONCURRENT)
{
    const uint32_t expected[] = {7, 8, 9, 10};
    void *seen = pinned_buffer(sizeof(expected));
    hipModule_t module = NULL;
    hipDeviceptr_t table = NULL;
    OK(hipModuleLoad(&module, built_file_path("module.bundle")));
    OK(hipModuleGetGlobal(&table, NULL, module, "module_table"));

    OK(hipSetDevice(1));
    hipStream_t stranger = new_stream(hipStreamNonBlocking);
    struct gate *gate = gate_shut(stranger);
    OK(hipMemcpyAsync(seen, table, sizeof(expected), hipMemcpyDeviceToHost, stranger));
    OK(hipSetDevice(0));
    OK(hipModuleUnload(module));
    gate_open(gate);
    OK(hipStreamSynchronize(stranger));
    OK(hipDeviceSynchronize());
    CHECK_BYTES(seen, expected, sizeof(expected));
}

CASE(waiting_copies_of_another_gpus_stream_hold_up_no_kernel, "hipMemcpyAsync",
     TWO_GPUS | ALONE | LIBHIP_ONLY | CONCURRENT)
{
    enum {
        COPIES = 40 /* more than a GPU has hardware queues */
    };
    uint32_t *source = device_buffer(sizeof(uint32_t));
    uint32_t *seen = pinned_buffer(COPIES * sizeof(uint32_t));
    _Atomic uint32_t *flag = pinned_buffer(sizeof(*flag));
    hipStream_t producer = new_stream(hipStreamNonBlocking);
    OK(hipDeviceSynchronize());

    OK(hipSetDevice(1));
    hipStream_t consumer = new_stream(hipStreamNonBlocking);
    OK(hipStreamWaitValue32(consumer, (void *)flag, 1, hipStreamWaitValueEq, UINT32_MAX));
    for (int i = 0; i < COPIES; i++)
        OK(hipMemcpyAsync(seen + i, source, sizeof(uint32_t), hipMemcpyDeviceToHost, consumer));
    OK(hipSetDevice(0));
    OK(launch_fill(producer, source, 41, 1));
    OK(hipStreamSynchronize(producer));
    *flag = 1;
    OK(hipStreamSynchronize(consumer));
    CHECK(seen[0] == 41 && seen[COPIES - 1] == 41);
}

/* Neither GPU maps the other's pool, so the copy goes through the host, piece by piece. */
CASE(copy_between_pools_of_two_gpus_does_not_wait, "hipMemcpyAsync", TWO_GPUS | ALONE | LIBHIP_ONLY)
{
    const size_t size = 12 * MIB;
    void *pattern = pattern_buffer(size, 1);
    void *blocks[2];
    for (int device = 1; device >= 0; device--) {
        OK(hipSetDevice(device));
        OK(hipMallocAsync(&blocks[device], size, NULL));
    }
    OK(hipMemcpy(blocks[0], pattern, size, hipMemcpyHostToDevice));
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    struct gate *gate = gate_shut(stream);
    OK(hipMemcpyAsync(blocks[1], blocks[0], size, hipMemcpyDeviceToDevice, stream));
    gate_open(gate);
    OK(hipStreamSynchronize(stream));
    CHECK_DEVICE_BYTES(blocks[1], pattern, size);
}

/* Linux gives the addresses of the unmapped pages to the next allocations. */
CASE(allocation_at_the_address_of_unregistered_pages_is_mapped, "hipHostUnregister hipHostMalloc",
     TWO_GPUS | ALONE | LIBHIP_ONLY)
{
    const size_t size = 64 * MIB;
    hipStream_t peer = stream_of_peer();
    OK(launch_fill(NULL, device_buffer(sizeof(uint32_t)), 0, 1));
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED);
    OK(hipHostRegister(pages, size, hipHostRegisterPortable));
    OK(hipSetDevice(1));
    struct gate *gate = gate_shut(peer);
    OK(hipSetDevice(0));
    OK(hipHostUnregister(pages));
    REQUIRE(munmap(pages, size) == 0);

    for (uint32_t i = 1; i <= 4; i++) {
        uint32_t *word = pinned_buffer(size / 4);
        OK(launch_fill(NULL, word, i, 1));
        OK(hipStreamSynchronize(NULL));
        CHECK_EQUAL(*word, i);
    }
    gate_open(gate);
    OK(hipStreamSynchronize(peer));
}

CHILD(allocate_most_twice)
{
    hipStream_t peer = stream_of_peer();
    size_t most = free_bytes() / 4 * 3;
    void *memory = NULL;
    OK(hipSetDevice(1));
    struct gate *gate = gate_shut(peer);
    OK(hipSetDevice(0));
    for (int i = 0; i < 2; i++) {
        OK(hipMalloc(&memory, most));
        OK(hipFree(memory));
    }
    gate_open(gate);
}

CASE(freed_memory_can_be_had_while_another_gpu_is_blocked, "hipFree hipMalloc", TWO_GPUS | ALONE | LIBHIP_ONLY)
{
    stream_of_peer();
    child_finish(child_start("allocate_most_twice", "VGPU_VRAM=256M", NULL));
}

/* Frees a pool's block and a graph's allocation, and asks for their memory again, through a pool and without. */
CHILD(allocate_after_pool_and_graph)
{
    hipStream_t peer = stream_of_peer();
    size_t most = free_bytes() / 4 * 3;
    hipMemPool_t pool = NULL;
    OK(hipDeviceGetDefaultMemPool(&pool, 0));
    OK(hipMemPoolSetAccess(pool, &for_device_1, 1));
    for (int turn = 0; turn < 4; turn++) {
        void *memory = NULL;
        if (turn % 2)
            memory = allocate_by_graph(most, 1, &(hipGraphExec_t){0});
        else
            OK(hipMallocAsync(&memory, most, NULL));
        OK(hipSetDevice(1));
        struct gate *gate = gate_shut(peer);
        OK(hipSetDevice(0));
        OK(hipFree(memory));
        gate_open_soon(gate);
        OK(turn < 2 ? hipMalloc(&memory, most) : hipMallocAsync(&memory, most, NULL));
        OK(hipStreamSynchronize(peer));
        OK(hipFree(memory));
    }
}

CASE(freed_memory_of_a_pool_or_graph_can_be_had_while_another_gpu_is_busy, "hipFree", TWO_GPUS | ALONE | LIBHIP_ONLY)
{
    stream_of_peer();
    child_finish(child_start("allocate_after_pool_and_graph", "VGPU_VRAM=256M", NULL));
}

CHILD(allocate_after_graphs)
{
    stream_of_peer();
    size_t most = free_bytes() / 4 * 3;
    struct gate *gate = block_device(1);
    for (int i = 0; i < 2; i++)
        OK(hipFree(allocate_by_graph(most, 1, &(hipGraphExec_t){0})));
    OK(hipMalloc(&(void *){0}, most));
    gate_open(gate);
}

CASE(freed_memory_of_a_graph_can_be_had_while_another_gpu_is_blocked, "hipFree", TWO_GPUS | ALONE | LIBHIP_ONLY)
{
    stream_of_peer();
    child_finish(child_start("allocate_after_graphs", "VGPU_VRAM=256M", NULL));
}

/* The small block is cut from the memory of the large one, which the pool cannot give back without it. */
CHILD(allocate_after_small_block)
{
    stream_of_peer();
    size_t most = free_bytes() / 4 * 3;
    hipMemPool_t pool = NULL;
    void *memory = NULL;
    OK(hipDeviceGetDefaultMemPool(&pool, 0));
    OK(hipMemPoolSetAccess(pool, &for_device_1, 1));
    OK(hipMallocAsync(&memory, most, NULL));
    OK(hipFreeAsync(memory, NULL));
    OK(hipMallocAsync(&memory, 4 * KIB, NULL));
    struct gate *gate = block_device(1);
    OK(hipFree(memory));
    OK(hipMalloc(&memory, most));
    gate_open(gate);
}

CASE(small_freed_block_keeps_no_large_memory_while_another_gpu_is_blocked, "hipFree", TWO_GPUS | ALONE | LIBHIP_ONLY)
{
    stream_of_peer();
    child_finish(child_start("allocate_after_small_block", "VGPU_VRAM=256M", NULL));
}

/* The blocks are cut from one piece of 64 MiB, which is all that their release can give. */
CHILD(ask_for_too_much_after_small_blocks)
{
    hipStream_t peer = stream_of_peer();
    size_t total = free_bytes();
    hipMemPool_t pool = NULL;
    uint32_t *blocks[20];
    OK(hipDeviceGetDefaultMemPool(&pool, 0));
    OK(hipMemPoolSetAccess(pool, &for_device_1, 1));
    OK(hipMallocAsync((void **)&blocks[0], 64 * MIB, NULL));
    OK(hipFreeAsync(blocks[0], NULL));
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        OK(hipMallocAsync((void **)&blocks[i], 4 * KIB, NULL));
    OK(hipSetDevice(1));
    struct gate *gate = gate_shut(peer);
    OK(launch_fill(peer, blocks[0], 1, 1));
    OK(hipSetDevice(0));
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        OK(hipFree(blocks[i]));
    FAILS(hipMalloc(&(void *){0}, 2 * total), hipErrorOutOfMemory);
    gate_open(gate);
    OK(hipStreamSynchronize(peer));
}

CASE(allocation_that_cannot_fit_takes_no_memory_from_another_gpu, "hipMalloc", TWO_GPUS | ALONE | LIBHIP_ONLY)
{
    stream_of_peer();
    child_finish(child_start("ask_for_too_much_after_small_blocks", "VGPU_VRAM=256M", NULL));
}

static void allocate_a_third(int index, void *total)
{
    (void)index;
    SUCCEEDS(hipMalloc(&(void *){0}, *(size_t *)total / 3));
}

CHILD(allocate_on_two_threads)
{
    stream_of_peer();
    size_t total = free_bytes();
    void *memory = NULL;
    struct gate *gate = block_device(1);
    OK(hipMalloc(&memory, total / 4 * 3));
    OK(hipFree(memory));
    run_threads(allocate_a_third, 2, &total);
    gate_open(gate);
}

CASE(freed_memory_can_be_had_by_two_threads_while_another_gpu_is_blocked, "hipMalloc", TWO_GPUS | ALONE | AMD_ONLY)
{
    stream_of_peer();
    child_finish(child_start("allocate_on_two_threads", "VGPU_VRAM=256M", NULL));
}

#define POOL_SIZE (32 * MIB)

static hipMemPool_t limited_pool(hipMemAllocationType type)
{
    hipMemPool_t pool = NULL;
    OK(hipMemPoolCreate(
        &pool, &(hipMemPoolProps){.allocType = type, .location = {hipMemLocationTypeDevice, 0}, .maxSize = POOL_SIZE}));
    return pool;
}

static void check_pool_has_room_after_free(hipMemPool_t pool)
{
    struct gate *gate = block_device(1);
    for (int i = 0; i < 2; i++) {
        void *memory = NULL;
        uint64_t used = 1;
        OK(hipMallocFromPoolAsync(&memory, POOL_SIZE, pool, NULL));
        FAILS(hipMallocFromPoolAsync(&(void *){0}, POOL_SIZE, pool, NULL), hipErrorOutOfMemory);
        OK(hipFree(memory));
        OK(hipMemPoolGetAttribute(pool, hipMemPoolAttrUsedMemCurrent, &used));
        CHECK_EQUAL(used, 0);
    }
    gate_open(gate);
}

CASE(full_pool_has_room_after_a_free_while_another_gpu_is_blocked, "hipFree", TWO_GPUS | ALONE | AMD_ONLY)
{
    stream_of_peer();
    hipMemPool_t pool = limited_pool(hipMemAllocationTypePinned);
    OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &(uint64_t){UINT64_MAX}));
    OK(hipMemPoolSetAccess(pool, &for_device_1, 1));
    check_pool_has_room_after_free(pool);
}

CASE(full_managed_pool_has_room_after_a_free_while_another_gpu_is_blocked, "hipFree", TWO_GPUS | ALONE | LIBHIP_ONLY)
{
    check_pool_has_room_after_free(limited_pool(hipMemAllocationTypeManaged));
}

CASE(managed_pool_frees_in_stream_order, "hipFreeAsync", ALONE | LIBHIP_ONLY)
{
    hipMemPool_t pool = limited_pool(hipMemAllocationTypeManaged);
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *seen = pinned_buffer(2 * sizeof(uint32_t));
    struct gate *gate = gate_shut(stream);
    for (uint32_t i = 0; i < 2; i++) {
        uint32_t *memory = NULL;
        OK(hipMallocFromPoolAsync((void **)&memory, POOL_SIZE, pool, stream));
        OK(launch_fill(stream, memory, 41 + i, 1));
        OK(launch_copy(stream, seen + i, memory, 1));
        OK(hipFreeAsync(memory, stream));
    }
    gate_open(gate);
    OK(hipStreamSynchronize(stream));
    CHECK_BYTES(seen, ((const uint32_t[]){41, 42}), 2 * sizeof(uint32_t));
}

CASE(managed_pool_releases_while_another_stream_is_blocked, "hipFreeAsync", ALONE | LIBHIP_ONLY)
{
    hipMemPool_t pool = limited_pool(hipMemAllocationTypeManaged);
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    struct gate *gate = gate_shut(new_stream(hipStreamNonBlocking));
    void *memory = NULL;
    unsigned char resident = 0;
    OK(hipMallocFromPoolAsync(&memory, POOL_SIZE, pool, stream));
    OK(hipStreamSynchronize(stream));
    memset(memory, 1, POOL_SIZE);
    OK(hipFreeAsync(memory, stream));
    OK(hipStreamSynchronize(stream));
    CHECK(mincore(memory, 1, &resident) != 0 || !(resident & 1));
    gate_open(gate);
}

CASE(unload_does_not_wait_for_the_device, "hipModuleUnload", LIBHIP_ONLY)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *data = pinned_buffer(2 * sizeof(uint32_t));
    hipModule_t module = NULL;
    hipFunction_t rotate = NULL;
    OK(hipModuleLoad(&module, built_file_path("module.bundle")));
    OK(hipModuleGetFunction(&rotate, module, "rotate"));
    data[0] = 5;
    struct gate *gate = gate_shut(stream);
    OK(hipModuleLaunchKernel(rotate, 1, 1, 1, 2, 1, 1, 8, stream, (void *[]){(void *)&data}, NULL));
    OK(hipModuleUnload(module));
    REFUSED(hipModuleLaunchKernel(rotate, 1, 1, 1, 2, 1, 1, 8, stream, (void *[]){(void *)&data}, NULL));
    free_bytes(); /* a call that makes the releases which are due */
    gate_open(gate);
    OK(hipStreamSynchronize(stream));
    CHECK_EQUAL(data[1], 5);
}

/* Copies to `to[0]` behind a kernel that waits, and to `to[1]` on a free stream. */
static void check_copy_passes(char *const to[2], const char *from, const void *expected)
{
    hipStream_t held = new_stream(hipStreamNonBlocking);
    hipStream_t other = new_stream(hipStreamNonBlocking);
    struct gate *gate = gate_shut(held);
    OK(hipMemcpyAsync(to[0], from, COPY_BYTES, hipMemcpyDefault, held));
    OK(hipMemcpyAsync(to[1], from, COPY_BYTES, hipMemcpyDefault, other));
    OK(hipStreamSynchronize(other));
    gate_open(gate);
    OK(hipStreamSynchronize(held));
    CHECK_DEVICE_BYTES(to[0], expected, COPY_BYTES);
    CHECK_DEVICE_BYTES(to[1], expected, COPY_BYTES);
}

CASE(copy_behind_a_waiting_kernel_holds_up_no_other_copy, "hipMemcpyAsync", LIBHIP_ONLY | CONCURRENT)
{
    void *pattern = pattern_buffer(COPY_BYTES, 1);
    char *pinned = memcpy(pinned_buffer(COPY_BYTES), pattern, COPY_BYTES);
    char *on_device[] = {device_buffer(COPY_BYTES), device_buffer(COPY_BYTES)};
    OK(hipDeviceSynchronize());
    check_copy_passes(on_device, pinned, pattern);
    check_copy_passes((char *[]){pinned_buffer(COPY_BYTES), pinned_buffer(COPY_BYTES)}, on_device[0], pattern);
    check_copy_passes((char *[]){pinned_buffer(COPY_BYTES), host_buffer(COPY_BYTES)}, on_device[0], pattern);
}

CASE(copy_to_a_peer_behind_a_waiting_kernel_holds_up_no_other_copy, "hipMemcpyAsync",
     TWO_GPUS | ALONE | LIBHIP_ONLY | CONCURRENT)
{
    stream_of_peer();
    void *pattern = pattern_buffer(COPY_BYTES, 2);
    char *source = device_copy_of(pattern, COPY_BYTES);
    OK(hipDeviceEnablePeerAccess(1, 0));
    OK(hipSetDevice(1));
    char *remote = device_buffer(COPY_BYTES);
    OK(hipDeviceSynchronize());
    OK(hipSetDevice(0));
    check_copy_passes((char *[]){remote, pinned_buffer(COPY_BYTES)}, source, pattern);
}

static int thread_count(void)
{
    int count = 0;
    DIR *threads = opendir("/proc/self/task");
    REQUIRE(threads != NULL);
    while (readdir(threads))
        count++;
    closedir(threads);
    return count;
}

static void count_call(void *counter)
{
    ++*(atomic_int *)counter;
}

CASE(callbacks_of_many_blocked_streams_take_few_threads, "hipLaunchHostFunc", ALONE | LIBHIP_ONLY | CONCURRENT)
{
    enum {
        STREAMS = 400
    };
    hipStream_t *streams = (hipStream_t *)host_buffer(STREAMS * sizeof(hipStream_t));
    uint32_t *word = device_buffer(sizeof(*word));
    atomic_int *calls = host_buffer(2 * sizeof(*calls));
    hipStream_t held = new_stream(hipStreamNonBlocking);
    hipEvent_t opened = new_event(hipEventDisableTiming);
    struct gate *gate = gate_shut(held);
    OK(hipEventRecord(opened, held));
    int threads = thread_count();
    for (int i = 0; i < STREAMS; i++) {
        OK(hipStreamCreateWithFlags(&streams[i], hipStreamNonBlocking));
        OK(hipStreamWaitEvent(streams[i], opened, 0));
        OK(launch_fill(streams[i], word, 1, 1));
        OK(hipLaunchHostFunc(streams[i], count_call, &calls[0]));
        OK(launch_fill(streams[i], word, 1, 1));
    }
    CHECK(thread_count() < threads + 32);

    hipStream_t other = new_stream(hipStreamNonBlocking);
    OK(hipLaunchHostFunc(other, count_call, &calls[1]));
    OK(hipStreamSynchronize(other));
    CHECK(calls[0] == 0 && calls[1] == 1);
    gate_open(gate);
    OK(hipDeviceSynchronize());
    CHECK_EQUAL(calls[0], STREAMS);
}
