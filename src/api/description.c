/* A capability is claimed only when the functions behind it are built: programs choose their paths by these values. */
#include "api/description.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "ctx/launch/occupancy.h"
#include "hsa_backend/features.h"
#include "hsa_backend/image.h"
#include "hsa_backend/virtual_memory.h"

enum {
    LARGEST_TEXEL = 16,
};

static int clamped(uint64_t value)
{
    return (int)min_u64(value, INT_MAX);
}

static void describe_identity(hipDeviceProp_t *properties, const struct hb_agent_info *info)
{
    const char *target = strstr(info->isa, "--");

    snprintf(properties->name, sizeof(properties->name), "%s", info->product[0] ? info->product : info->processor);
    snprintf(properties->gcnArchName, sizeof(properties->gcnArchName), "%s", target ? target + 2 : info->processor);
    memcpy(properties->uuid.bytes, info->uuid + strlen("GPU-"), sizeof(properties->uuid.bytes));
    properties->major = (int)info->major;
    properties->minor = (int)info->minor;
    properties->asicRevision = (int)info->asic_revision;
    properties->pciDomainID = (int)info->pci_domain;
    properties->pciBusID = (int)(info->pci_location >> 8 & 0xff);
    properties->pciDeviceID = (int)(info->pci_location >> 3 & 0x1f);
    properties->multiGpuBoardGroupID = properties->pciDeviceID;
}

static void describe_compute(hipDeviceProp_t *properties, const struct device *device)
{
    const struct hb_agent_info *info = &device->agent->info;
    const struct hb_quirks *quirks = &device->agent->quirks;

    properties->multiProcessorCount = (int)occupancy_multiprocessors(device);
    properties->maxBlocksPerMultiProcessor = (int)quirks->max_waves * SIMDS_PER_MULTIPROCESSOR;
    properties->maxThreadsPerMultiProcessor = properties->maxBlocksPerMultiProcessor * (int)info->wave_size;
    properties->regsPerBlock = properties->regsPerMultiprocessor =
        (int)(quirks->vgprs * info->wave_size * SIMDS_PER_MULTIPROCESSOR);
    properties->warpSize = (int)info->wave_size;
    properties->maxThreadsPerBlock = (int)info->max_block_size;
    for (int i = 0; i < 3; i++) {
        properties->maxThreadsDim[i] = info->max_block[i];
        properties->maxGridSize[i] = i == 0 ? INT_MAX : 65536;
    }
    properties->clockRate = clamped(info->clock_mhz * UINT64_C(1000));
    properties->clockInstructionRate = 1000000;

    properties->concurrentKernels = properties->streamPrioritiesSupported = properties->ipcEventSupported = 1;
    properties->deviceOverlap = 1;
    properties->asyncEngineCount = 8;
    properties->cooperativeLaunch = info->cooperative;

    int across_devices = info->cooperative;
    properties->cooperativeMultiDeviceLaunch = across_devices;
    properties->cooperativeMultiDeviceUnmatchedFunc = across_devices;
    properties->cooperativeMultiDeviceUnmatchedGridDim = across_devices;
    properties->cooperativeMultiDeviceUnmatchedBlockDim = across_devices;
    properties->cooperativeMultiDeviceUnmatchedSharedMem = across_devices;

    /* These must agree with the __HIP_ARCH_HAS_*__ macros of hip/device/features.h. */
    properties->arch = (hipDeviceArch_t){
        .hasGlobalInt32Atomics = 1,
        .hasGlobalFloatAtomicExch = 1,
        .hasSharedInt32Atomics = 1,
        .hasSharedFloatAtomicExch = 1,
        .hasFloatAtomicAdd = 1,
        .hasGlobalInt64Atomics = 1,
        .hasSharedInt64Atomics = 1,
        .hasDoubles = 1,
        .hasWarpVote = 1,
        .hasWarpBallot = 1,
        .hasWarpShuffle = 1,
        .hasFunnelShift = 1,
        .hasThreadFenceSystem = 1,
        .hasSyncThreadsExt = 1,
        .has3dGrid = 1,
    };
}

static void describe_memory(hipDeviceProp_t *properties, const struct hb_agent_info *info,
                            const struct hb_features *features)
{
    properties->totalGlobalMem = info->memory_size;
    properties->totalConstMem = properties->memPitch = (size_t)clamped(info->memory_size);
    properties->sharedMemPerBlock = properties->sharedMemPerBlockOptin = info->lds_size;
    properties->sharedMemPerMultiprocessor = properties->maxSharedMemoryPerMultiProcessor = info->lds_size;
    properties->l2CacheSize = properties->persistingL2CacheMaxSize = clamped(info->cache_sizes[1]);
    properties->globalL1CacheSupported = properties->localL1CacheSupported = 1;
    properties->memoryClockRate = clamped(info->memory_clock_mhz * UINT64_C(1000));
    properties->memoryBusWidth = (int)info->memory_width;
    properties->textureAlignment = properties->texturePitchAlignment = HB_IMAGE_ALIGNMENT;
    properties->surfaceAlignment = HB_IMAGE_ALIGNMENT;

    properties->canMapHostMemory = properties->hostRegisterSupported = properties->unifiedAddressing = 1;
    properties->integrated = properties->canUseHostPointerForRegisteredMem = features->shares_host_memory;
    properties->isLargeBar = info->large_bar;
    properties->hostNativeAtomicSupported = info->host_atomics;
    properties->hdpMemFlushCntl = features->hdp_flush[0];
    properties->hdpRegFlushCntl = features->hdp_flush[1];
    properties->pageableMemoryAccess = features->reaches_pageable_memory;
    properties->pageableMemoryAccessUsesHostPageTables = info->integrated;

    properties->managedMemory = properties->concurrentManagedAccess = 1;
    properties->directManagedMemAccessFromHost = features->host_reaches_managed_memory;
    properties->memoryPoolsSupported = 1;
    properties->memoryPoolSupportedHandleTypes = hipMemHandleTypePosixFileDescriptor;
}

static void describe_images(struct description *description, const struct hb_agent *agent)
{
    hipDeviceProp_t *properties = &description->properties;
    struct hb_image_limits limits;

    hb_image_limits_read(agent, &limits);
    description->buffer_texels = limits.buffer;
    properties->maxTexture1DLinear = clamped((uint64_t)limits.buffer * LARGEST_TEXEL);
    properties->maxTexture1D = properties->maxTexture1DMipmap = properties->maxSurface1D = clamped(limits.size_1d);
    properties->maxTexture1DLayered[0] = properties->maxSurface1DLayered[0] = clamped(limits.layered_1d);
    properties->maxTexture1DLayered[1] = properties->maxSurface1DLayered[1] = clamped(limits.layers);
    properties->maxTexture2DLayered[2] = properties->maxSurface2DLayered[2] = clamped(limits.layers);
    for (int i = 0; i < 2; i++) {
        properties->maxTexture2D[i] = properties->maxSurface2D[i] = clamped(limits.size_2d[i]);
        properties->maxTexture2DLayered[i] = properties->maxSurface2DLayered[i] = clamped(limits.layered_2d[i]);
        properties->maxTexture2DMipmap[i] = properties->maxTexture2DGather[i] = properties->maxTexture2D[i];
        properties->maxTexture2DLinear[i] = properties->maxTexture2D[i];
    }
    properties->maxTexture2DLinear[2] = clamped((uint64_t)limits.size_2d[0] * LARGEST_TEXEL);
    for (int i = 0; i < 3; i++)
        properties->maxTexture3D[i] = properties->maxSurface3D[i] = clamped(limits.size_3d[i]);
}

static void describe_rdma(struct description *description, const struct hb_agent_info *info,
                          const struct hb_features *features)
{
    hipDeviceProp_t *properties = &description->properties;

    description->has_dmabuf = hb_dmabuf_works();
    description->has_virtual_dmabuf = description->has_dmabuf && hb_virtual_memory_works();
    properties->gpuDirectRDMAFlushWritesOptions = features->hdp_flush[0] ? hipFlushGPUDirectRDMAWritesOptionHost : 0;
    /* RDMA needs a dma-buf and a large BAR to reach the memory, and a flush register to make its writes visible. */
    properties->gpuDirectRDMASupported = description->has_dmabuf && info->large_bar && features->hdp_flush[0];
}

static void describe(struct description *description, const struct device *device)
{
    const struct hb_agent *agent = device->agent;
    struct hb_features features;

    hb_features_read(agent, &features);
    describe_identity(&description->properties, &agent->info);
    describe_compute(&description->properties, device);
    describe_memory(&description->properties, &agent->info, &features);
    describe_images(description, agent);
    describe_rdma(description, &agent->info, &features);

    description->physical_multiprocessors =
        clamped(max_u64(agent->info.all_units / hb_units_in_multiprocessor(&agent->info), 1));
    description->wall_clock_khz = clamped(features.wall_clock_hz / 1000);
    description->has_images = description->properties.maxTexture1D > 0;
    description->has_fine_grained_memory = agent->pools[HB_MEMORY_DEVICE_FINE] != 0;
    description->has_virtual_memory = hb_virtual_memory_works();
    description->has_stream_values = 1;
    description->has_expert_scheduling = agent->info.major >= 12;
    description->chip_id = clamped(features.chip_id);
    description->dies = clamped(features.dies);
    description->nearest_node = clamped(features.nearest_node);
    /* A thread has 256 vector registers, and on some GPUs 256 accumulation registers besides. */
    description->registers_per_thread = agent->quirks.vgprs == 512 ? 512 : 256;
}

const struct description *description_of(int ordinal)
{
    static struct description descriptions[HB_MAX_AGENTS];
    static atomic_bool described[HB_MAX_AGENTS];
    static struct lock lock; /* held while a description is made */

    if (!device_from_ordinal(ordinal))
        return NULL;
    if (!described[ordinal]) {
        lock_acquire(&lock);
        if (!described[ordinal])
            describe(&descriptions[ordinal], &devices[ordinal]);
        described[ordinal] = true;
        lock_release(&lock);
    }
    return &descriptions[ordinal];
}
