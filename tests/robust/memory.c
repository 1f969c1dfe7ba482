/* Activities with each kind of memory, and each way to copy. */
#include <string.h>

#include "actor.h"

#define BYTES (WORDS * sizeof(uint32_t))

static hipError_t device_memory(struct actor *actor)
{
    uint32_t *words = NULL;
    uint32_t amount = actor_random(actor);
    hipPointerAttribute_t attributes;
    size_t available = 0;
    size_t total = 0;
    STEP(make_words(actor, NULL, &words));
    STEP(launch_add(actor, NULL, words, amount));
    TRY(hipPointerGetAttributes(&attributes, words + 1));
    EXPECT(attributes.type == hipMemoryTypeDevice);
    TRY(hipMemGetInfo(&available, &total));
    EXPECT(available <= total);
    return expect_words(actor, NULL, words, amount);
}

static hipError_t host_memory(struct actor *actor)
{
    uint32_t *pinned = NULL;
    uint32_t *registered = make_pageable(actor, BYTES);
    uint32_t *mapped = NULL;
    uint32_t amount = actor_random(actor);
    TRY(hipHostMalloc((void **)&pinned, BYTES, hipHostMallocDefault));
    actor_defer(actor, hipHostFree, pinned);
    TRY(hipHostRegister(registered, BYTES, hipHostRegisterDefault));
    actor_defer(actor, hipHostUnregister, registered);
    TRY(hipHostGetDevicePointer((void **)&mapped, registered, 0));

    STEP(launch_add(actor, hipStreamPerThread, mapped, amount));
    TRY(hipMemcpyAsync(pinned, registered, BYTES, hipMemcpyDefault, hipStreamPerThread));
    TRY(hipStreamSynchronize(hipStreamPerThread));
    EXPECT(pinned[WORDS - 1] == amount);
    return hipSuccess;
}

/* The sizes go through the arguments, a kernel, a DMA engine and pinning in place. */
static hipError_t pageable_copies(struct actor *actor)
{
    static const size_t sizes[] = {40, 9000, 70000, 4500000};
    size_t most = sizes[COUNT_OF(sizes) - 1];
    hipStream_t stream = NULL;
    uint32_t *buffer = NULL;
    char *sent = make_pageable(actor, most);
    char *back = make_pageable(actor, most);
    STEP(make_stream(actor, hipStreamNonBlocking, &stream));
    STEP(make_buffer(actor, most, &buffer));
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        memset(sent, (int)actor_random(actor) | 1, sizes[i]);
        TRY(hipMemcpyAsync(buffer, sent, sizes[i], hipMemcpyHostToDevice, stream));
        TRY(hipMemcpyWithStream(back, buffer, sizes[i], hipMemcpyDeviceToHost, stream));
        EXPECT(memcmp(sent, back, sizes[i]) == 0);
    }
    return hipSuccess;
}

static hipError_t pitched_memory(struct actor *actor)
{
    char rows[3][7] = {0};
    void *buffer = NULL;
    size_t pitch = 0;
    char value = (char)(actor_random(actor) % 100 + 1);
    TRY(hipMallocPitch(&buffer, &pitch, 5, 3));
    actor_defer(actor, hipFree, buffer);
    TRY(hipMemset2D(buffer, pitch, value, 5, 3));
    TRY(hipMemcpy2D(rows, sizeof(rows[0]), buffer, pitch, 5, 3, hipMemcpyDeviceToHost));
    EXPECT(rows[2][4] == value && rows[2][5] == 0);
    return hipSuccess;
}

static hipError_t free_on_thread_stream(void *memory)
{
    return hipFreeAsync(memory, hipStreamPerThread);
}

static hipError_t use_pool_block(struct actor *actor, uint32_t *words)
{
    uint32_t amount = actor_random(actor);
    actor_defer(actor, free_on_thread_stream, words);
    TRY(hipMemsetD32Async(words, 5, WORDS, hipStreamPerThread));
    STEP(launch_add(actor, hipStreamPerThread, words, amount));
    return expect_words(actor, hipStreamPerThread, words, amount + 5);
}

static hipError_t default_pool(struct actor *actor)
{
    for (int i = 0; i < 3; i++) {
        uint32_t *words = NULL;
        TRY(hipMallocAsync((void **)&words, BYTES + actor_random(actor) % 5000, hipStreamPerThread));
        STEP(use_pool_block(actor, words));
    }
    return hipSuccess;
}

static hipError_t destroy_pool(void *pool)
{
    return hipMemPoolDestroy(pool);
}

static hipError_t own_pool(struct actor *actor)
{
    hipMemPoolProps properties = {.allocType = hipMemAllocationTypePinned, .location.type = hipMemLocationTypeDevice};
    hipMemPool_t pool = NULL;
    uint32_t *words = NULL;
    uint64_t used = 0;
    TRY(hipGetDevice(&properties.location.id));
    TRY(hipMemPoolCreate(&pool, &properties));
    actor_defer(actor, destroy_pool, pool);
    TRY(hipMallocFromPoolAsync((void **)&words, BYTES, pool, hipStreamPerThread));
    STEP(use_pool_block(actor, words));
    TRY(hipMemPoolTrimTo(pool, 0));
    TRY(hipMemPoolGetAttribute(pool, hipMemPoolAttrUsedMemCurrent, &used));
    EXPECT(used == BYTES);
    return hipSuccess;
}

static hipError_t managed_memory(struct actor *actor)
{
    uint32_t *words = NULL;
    uint32_t amount = actor_random(actor);
    int device = 0;
    TRY(hipGetDevice(&device));
    TRY(hipMallocManaged((void **)&words, BYTES, hipMemAttachGlobal));
    actor_defer(actor, hipFree, words);
    memset(words, 0, BYTES);
    TRY(hipMemAdvise(words, BYTES, hipMemAdviseSetPreferredLocation, device));
    TRY(hipMemPrefetchAsync(words, BYTES, device, hipStreamPerThread));
    STEP(launch_add(actor, hipStreamPerThread, words, amount));
    TRY(hipStreamSynchronize(hipStreamPerThread));
    EXPECT(words[WORDS - 1] == amount);
    return hipSuccess;
}

enum {
    MAPPING_BYTES = 2 << 20
};

static hipError_t free_addresses(void *address)
{
    return hipMemAddressFree(address, MAPPING_BYTES);
}

static hipError_t release_physical(void *handle)
{
    return hipMemRelease(handle);
}

static hipError_t unmap(void *address)
{
    return hipMemUnmap(address, MAPPING_BYTES);
}

static hipError_t virtual_memory(struct actor *actor)
{
    hipMemAccessDesc access = {{hipMemLocationTypeDevice, 0}, hipMemAccessFlagsProtReadWrite};
    hipMemGenericAllocationHandle_t physical = NULL;
    uint32_t *words = NULL;
    uint32_t amount = actor_random(actor);
    int supported = 0;
    TRY(hipGetDevice(&access.location.id));
    TRY(hipDeviceGetAttribute(&supported, hipDeviceAttributeVirtualMemoryManagementSupported, access.location.id));
    if (!supported)
        return hipSuccess;

    hipMemAllocationProp properties = {.type = hipMemAllocationTypePinned, .location = access.location};
    TRY(hipMemAddressReserve((void **)&words, MAPPING_BYTES, 0, NULL, 0));
    actor_defer(actor, free_addresses, words);
    TRY(hipMemCreate(&physical, MAPPING_BYTES, &properties, 0));
    actor_defer(actor, release_physical, physical);
    TRY(hipMemMap(words, MAPPING_BYTES, 0, physical, 0));
    actor_defer(actor, unmap, words);
    TRY(hipMemSetAccess(words, MAPPING_BYTES, &access, 1));
    TRY(hipMemsetAsync(words, 0, BYTES, hipStreamPerThread));
    STEP(launch_add(actor, hipStreamPerThread, words, amount));
    return expect_words(actor, hipStreamPerThread, words, amount);
}

static hipError_t set_device(void *device)
{
    return hipSetDevice((int)(intptr_t)device);
}

static hipError_t peer_copy(struct actor *actor)
{
    uint32_t *here = NULL;
    uint32_t *there = NULL;
    uint32_t amount = actor_random(actor);
    int count = 0;
    int device = 0;
    TRY(hipGetDeviceCount(&count));
    TRY(hipGetDevice(&device));
    int other = (device + 1) % count;
    STEP(make_words(actor, NULL, &here));
    STEP(launch_add(actor, NULL, here, amount));
    TRY(hipSetDevice(other));
    actor_defer(actor, set_device, (void *)(intptr_t)device);
    STEP(make_buffer(actor, BYTES, &there));
    TRY(hipMemcpyPeer(there, other, here, device, BYTES));
    STEP(launch_add(actor, NULL, there, 1));
    return expect_words(actor, NULL, there, amount + 1);
}

static hipError_t export_memory(struct actor *actor)
{
    static const hipIpcMemHandle_t empty;
    hipIpcMemHandle_t handle = empty;
    uint32_t *words = NULL;
    STEP(make_buffer(actor, MAPPING_BYTES, &words));
    TRY(hipIpcGetMemHandle(&handle, words));
    EXPECT(memcmp(&handle, &empty, sizeof(handle)) != 0);
    return hipSuccess;
}

const struct activity memory_activities[] = {
    {"device memory", device_memory, 1},
    {"host memory", host_memory, 4},
    {"pageable copies", pageable_copies, 100},
    {"pitched memory", pitched_memory, 1},
    {"the default pool", default_pool, 2},
    {"a pool", own_pool, 20},
    {"managed memory", managed_memory, 4},
    {"virtual memory", virtual_memory, 20},
    {"a copy between devices", peer_copy, 2},
    {"exporting memory", export_memory, 20},
    {0},
};
