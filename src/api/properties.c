/* The functions that give a device's properties and attributes. */
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/check.h"
#include "api/description.h"
#include "api/shims.h"
#include "ctx/texture/array.h"

hipError_t api_hipGetDevicePropertiesR0600(hipDeviceProp_t *properties, int device)
{
    if (!properties)
        return error_null(properties);
    const struct description *description = description_of(device);
    if (description)
        *properties = description->properties;
    return description ? hipSuccess : hipErrorInvalidDevice;
}

/* Counts the fields in which a device offers at least what is wanted. Every device meets a field that is left at 0. */
static int count_met(const hipDeviceProp_t *offered, const hipDeviceProp_t *wanted)
{
#define MEETS(field) (offered->field >= wanted->field)
    return (offered->major > wanted->major || (MEETS(major) && MEETS(minor))) + MEETS(totalGlobalMem) +
           MEETS(totalConstMem) + MEETS(sharedMemPerBlock) + MEETS(maxSharedMemoryPerMultiProcessor) +
           MEETS(regsPerBlock) + MEETS(warpSize) + MEETS(maxThreadsPerBlock) + MEETS(maxThreadsPerMultiProcessor) +
           MEETS(multiProcessorCount) + MEETS(clockRate) + MEETS(memoryClockRate) + MEETS(memoryBusWidth) +
           MEETS(l2CacheSize);
#undef MEETS
}

hipError_t api_hipChooseDeviceR0600(int *device, const hipDeviceProp_t *wanted)
{
    int best = 0, most_met = -1;

    if (!device || !wanted)
        return device ? error_null(wanted) : error_null(device);
    for (int candidate = 0; candidate < device_count; candidate++) {
        int met = count_met(&description_of(candidate)->properties, wanted);
        if (met > most_met) {
            most_met = met;
            best = candidate;
        }
    }
    *device = best;
    return hipSuccess;
}

/* Gives -1 for an attribute that is unknown, or whose value is not a single number. */
static int64_t attribute_value(const struct description *description, hipDeviceAttribute_t attribute)
{
#define NUMBER(name, field)                                                                                            \
    case hipDeviceAttribute##name:                                                                                     \
        return (int64_t)description->field

    switch (attribute) {
        NUMBER(EccEnabled, properties.ECCEnabled);
        NUMBER(AccessPolicyMaxWindowSize, properties.accessPolicyMaxWindowSize);
        NUMBER(AsyncEngineCount, properties.asyncEngineCount);
        NUMBER(CanMapHostMemory, properties.canMapHostMemory);
        NUMBER(CanUseHostPointerForRegisteredMem, properties.canUseHostPointerForRegisteredMem);
        NUMBER(ClockRate, properties.clockRate);
        NUMBER(ComputeMode, properties.computeMode);
        NUMBER(ComputePreemptionSupported, properties.computePreemptionSupported);
        NUMBER(ConcurrentKernels, properties.concurrentKernels);
        NUMBER(ConcurrentManagedAccess, properties.concurrentManagedAccess);
        NUMBER(CooperativeLaunch, properties.cooperativeLaunch);
        NUMBER(CooperativeMultiDeviceLaunch, properties.cooperativeMultiDeviceLaunch);
        NUMBER(DeviceOverlap, properties.deviceOverlap);
        NUMBER(DirectManagedMemAccessFromHost, properties.directManagedMemAccessFromHost);
        NUMBER(GlobalL1CacheSupported, properties.globalL1CacheSupported);
        NUMBER(HostNativeAtomicSupported, properties.hostNativeAtomicSupported);
        NUMBER(Integrated, properties.integrated);
        NUMBER(IsMultiGpuBoard, properties.isMultiGpuBoard);
        NUMBER(KernelExecTimeout, properties.kernelExecTimeoutEnabled);
        NUMBER(L2CacheSize, properties.l2CacheSize);
        NUMBER(LocalL1CacheSupported, properties.localL1CacheSupported);
        NUMBER(LuidDeviceNodeMask, properties.luidDeviceNodeMask);
        NUMBER(ComputeCapabilityMajor, properties.major);
        NUMBER(ManagedMemory, properties.managedMemory);
        NUMBER(MaxBlocksPerMultiProcessor, properties.maxBlocksPerMultiProcessor);
        NUMBER(MaxBlockDimX, properties.maxThreadsDim[0]);
        NUMBER(MaxBlockDimY, properties.maxThreadsDim[1]);
        NUMBER(MaxBlockDimZ, properties.maxThreadsDim[2]);
        NUMBER(MaxGridDimX, properties.maxGridSize[0]);
        NUMBER(MaxGridDimY, properties.maxGridSize[1]);
        NUMBER(MaxGridDimZ, properties.maxGridSize[2]);
        NUMBER(MaxSurface1D, properties.maxSurface1D);
        NUMBER(MaxSurfaceCubemap, properties.maxSurfaceCubemap);
        NUMBER(MaxTexture1DWidth, properties.maxTexture1D);
        NUMBER(MaxTexture1DLinear, properties.maxTexture1DLinear);
        NUMBER(MaxTexture1DMipmap, properties.maxTexture1DMipmap);
        NUMBER(MaxTexture2DWidth, properties.maxTexture2D[0]);
        NUMBER(MaxTexture2DHeight, properties.maxTexture2D[1]);
        NUMBER(MaxTexture3DWidth, properties.maxTexture3D[0]);
        NUMBER(MaxTexture3DHeight, properties.maxTexture3D[1]);
        NUMBER(MaxTexture3DDepth, properties.maxTexture3D[2]);
        NUMBER(MaxTextureCubemap, properties.maxTextureCubemap);
        NUMBER(MaxThreadsPerBlock, properties.maxThreadsPerBlock);
        NUMBER(MaxThreadsPerMultiProcessor, properties.maxThreadsPerMultiProcessor);
        NUMBER(MaxPitch, properties.memPitch);
        NUMBER(MemoryBusWidth, properties.memoryBusWidth);
        NUMBER(MemoryClockRate, properties.memoryClockRate);
        NUMBER(ComputeCapabilityMinor, properties.minor);
        NUMBER(MultiGpuBoardGroupID, properties.multiGpuBoardGroupID);
        NUMBER(MultiprocessorCount, properties.multiProcessorCount);
        NUMBER(PageableMemoryAccess, properties.pageableMemoryAccess);
        NUMBER(PageableMemoryAccessUsesHostPageTables, properties.pageableMemoryAccessUsesHostPageTables);
        NUMBER(PciBusId, properties.pciBusID);
        NUMBER(PciDeviceId, properties.pciDeviceID);
        NUMBER(PciDomainID, properties.pciDomainID);
        NUMBER(PersistingL2CacheMaxSize, properties.persistingL2CacheMaxSize);
        NUMBER(MaxRegistersPerBlock, properties.regsPerBlock);
        NUMBER(MaxRegistersPerMultiprocessor, properties.regsPerMultiprocessor);
        NUMBER(ReservedSharedMemPerBlock, properties.reservedSharedMemPerBlock);
        NUMBER(MaxSharedMemoryPerBlock, properties.sharedMemPerBlock);
        NUMBER(SharedMemPerBlockOptin, properties.sharedMemPerBlockOptin);
        NUMBER(SharedMemPerMultiprocessor, properties.sharedMemPerMultiprocessor);
        NUMBER(SingleToDoublePrecisionPerfRatio, properties.singleToDoublePrecisionPerfRatio);
        NUMBER(StreamPrioritiesSupported, properties.streamPrioritiesSupported);
        NUMBER(SurfaceAlignment, properties.surfaceAlignment);
        NUMBER(TccDriver, properties.tccDriver);
        NUMBER(TextureAlignment, properties.textureAlignment);
        NUMBER(TexturePitchAlignment, properties.texturePitchAlignment);
        NUMBER(TotalConstantMemory, properties.totalConstMem);
        NUMBER(TotalGlobalMem, properties.totalGlobalMem);
        NUMBER(UnifiedAddressing, properties.unifiedAddressing);
        NUMBER(WarpSize, properties.warpSize);
        NUMBER(MemoryPoolsSupported, properties.memoryPoolsSupported);
        NUMBER(VirtualMemoryManagementSupported, has_virtual_memory);
        NUMBER(HostRegisterSupported, properties.hostRegisterSupported);
        NUMBER(MemoryPoolSupportedHandleTypes, properties.memoryPoolSupportedHandleTypes);
        NUMBER(ClockInstructionRate, properties.clockInstructionRate);
        NUMBER(MaxSharedMemoryPerMultiprocessor, properties.maxSharedMemoryPerMultiProcessor);
        NUMBER(CooperativeMultiDeviceUnmatchedFunc, properties.cooperativeMultiDeviceUnmatchedFunc);
        NUMBER(CooperativeMultiDeviceUnmatchedGridDim, properties.cooperativeMultiDeviceUnmatchedGridDim);
        NUMBER(CooperativeMultiDeviceUnmatchedBlockDim, properties.cooperativeMultiDeviceUnmatchedBlockDim);
        NUMBER(CooperativeMultiDeviceUnmatchedSharedMem, properties.cooperativeMultiDeviceUnmatchedSharedMem);
        NUMBER(IsLargeBar, properties.isLargeBar);
        NUMBER(AsicRevision, properties.asicRevision);
        NUMBER(CanUseStreamWaitValue, has_stream_values);
        NUMBER(ImageSupport, has_images);
        NUMBER(PhysicalMultiProcessorCount, physical_multiprocessors);
        NUMBER(FineGrainSupport, has_fine_grained_memory);
        NUMBER(WallClockRate, wall_clock_khz);
        NUMBER(HostNumaId, nearest_node);
        NUMBER(NumberOfXccs, dies);
        NUMBER(MaxAvailableVgprsPerThread, registers_per_thread);
        NUMBER(PciChipId, chip_id);
        NUMBER(ExpertSchedMode, has_expert_scheduling);
        NUMBER(DmaBufSupported, has_dmabuf);
        NUMBER(HostAllocDmaBufSupported, has_dmabuf);
        NUMBER(GPUDirectRDMAWithHipVMMSupported, has_virtual_dmabuf);
        NUMBER(GPUDirectRDMASupported, properties.gpuDirectRDMASupported);
        NUMBER(GPUDirectRDMAFlushWritesOptions, properties.gpuDirectRDMAFlushWritesOptions);
        NUMBER(GPUDirectRDMAWritesOrdering, properties.gpuDirectRDMAWritesOrdering);
    case hipDeviceAttributeHandleTypeFabricSupported:
    case hipDeviceAttributeMaxDynDataPrefetchRegions:
        return 0;
    default:
        return -1;
    }
#undef NUMBER
}

hipError_t api_hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device)
{
    if (!value)
        return error_null(value);
    const struct description *description = description_of(device);
    if (!description)
        return hipErrorInvalidDevice;

    const hipDeviceProp_t *properties = &description->properties;
    if (attribute == hipDeviceAttributeHdpMemFlushCntl || attribute == hipDeviceAttributeHdpRegFlushCntl) {
        void *address =
            attribute == hipDeviceAttributeHdpMemFlushCntl ? properties->hdpMemFlushCntl : properties->hdpRegFlushCntl;
        memcpy(value, &address, sizeof(address));
        return hipSuccess;
    }

    int64_t number = attribute_value(description, attribute);
    if (number < 0)
        return error_report(hipErrorInvalidValue, "hipDeviceGetAttribute: %d is no attribute whose value is one number",
                            attribute);
    *value = (int)min_u64((uint64_t)number, INT_MAX);
    return hipSuccess;
}

hipError_t api_hipDeviceGetTexture1DLinearMaxWidth(size_t *width, const hipChannelFormatDesc *channels, int device)
{
    struct hb_format format;

    if (!width || !channels)
        return width ? error_null(channels) : error_null(width);
    const struct description *description = description_of(device);
    hipError_t error = description ? format_from_channels(channels, &format) : hipErrorInvalidDevice;
    if (error == hipSuccess)
        *width = min_u64(description->buffer_texels,
                         (uint64_t)description->properties.maxTexture1DLinear / format_size(format));
    return error;
}

hipError_t api_hipDeviceGetName(char *name, int size, hipDevice_t device)
{
    const struct description *description = description_of(device);
    if (!description)
        return hipErrorInvalidDevice;
    if (!name || size <= 0)
        return error_report(hipErrorInvalidValue, "hipDeviceGetName: there is no room for the name");
    snprintf(name, (size_t)size, "%s", description->properties.name);
    return hipSuccess;
}

hipError_t api_hipDeviceGetUuid(hipUUID *uuid, hipDevice_t device)
{
    const struct description *description = description_of(device);
    return description ? answer(uuid, description->properties.uuid) : hipErrorInvalidDevice;
}

hipError_t api_hipDeviceComputeCapability(int *major, int *minor, hipDevice_t device)
{
    if (!device_from_ordinal(device))
        return hipErrorInvalidDevice;
    if (!major || !minor)
        return major ? error_null(minor) : error_null(major);
    *major = (int)devices[device].agent->info.major;
    *minor = (int)devices[device].agent->info.minor;
    return hipSuccess;
}

hipError_t api_hipDeviceTotalMem(size_t *bytes, hipDevice_t device)
{
    return device_from_ordinal(device) ? answer(bytes, devices[device].agent->info.memory_size) : hipErrorInvalidDevice;
}

struct pci_address {
    unsigned long domain, bus, slot, function;
};

static struct pci_address pci_address_of(int device)
{
    const struct hb_agent_info *info = &devices[device].agent->info;

    return (struct pci_address){info->pci_domain, info->pci_location >> 8 & 0xff, info->pci_location >> 3 & 0x1f,
                                info->pci_location & 7};
}

hipError_t api_hipDeviceGetPCIBusId(char *address, int size, int device)
{
    if (!device_from_ordinal(device))
        return hipErrorInvalidDevice;
    if (!address)
        return error_null(address);

    struct pci_address own = pci_address_of(device);
    int length = snprintf(address, size > 0 ? (size_t)size : 0, "%04lx:%02lx:%02lx.%lx", own.domain, own.bus, own.slot,
                          own.function);
    if (length >= size)
        return error_report(hipErrorInvalidValue, "hipDeviceGetPCIBusId: the address needs %d bytes, not %d",
                            length + 1, size);
    return hipSuccess;
}

/* Takes a hexadecimal number that follows `separator` off the front of the text. */
static bool take_number(const char **text, const char *separator, unsigned long *number)
{
    size_t skip = strlen(separator);
    char *end;

    if (strncmp(*text, separator, skip) != 0 || !isxdigit((unsigned char)(*text)[skip]))
        return false;
    *number = strtoul(*text + skip, &end, 16);
    *text = end;
    return true;
}

static bool parse_pci_address(const char *text, struct pci_address *address)
{
    unsigned long first, second, third;

    text += strspn(text, " \t\r\n");
    if (!take_number(&text, "", &first) || !take_number(&text, ":", &second))
        return false;
    if (take_number(&text, ":", &third))
        *address = (struct pci_address){.domain = first, .bus = second, .slot = third};
    else
        *address = (struct pci_address){.bus = first, .slot = second};
    take_number(&text, ".", &address->function);
    return text[strspn(text, " \t\r\n")] == '\0';
}

hipError_t api_hipDeviceGetByPCIBusId(int *device, const char *address)
{
    struct pci_address wanted;

    if (!device || !address)
        return device ? error_null(address) : error_null(device);
    if (!parse_pci_address(address, &wanted))
        return error_report(hipErrorInvalidValue, "hipDeviceGetByPCIBusId: \"%s\" is not like 0000:03:00.0", address);
    for (int candidate = 0; candidate < device_count; candidate++) {
        struct pci_address own = pci_address_of(candidate);

        if (memcmp(&own, &wanted, sizeof(own)) == 0) {
            *device = candidate;
            return hipSuccess;
        }
    }
    return error_report(hipErrorInvalidValue, "hipDeviceGetByPCIBusId: no visible GPU is at %s", address);
}
