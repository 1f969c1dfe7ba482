#include "devices.h"

#include <hip/hip_runtime_api.h>
#include <stdlib.h>

#include "common/cli.h"

static void write_identity(const hipDeviceProp_t *device, const char *pci_address, struct output *output)
{
    output_text(output, "name", "%s", device->name);
    output_text(output, "target", "%s", device->gcnArchName);
    output_text(output, "uuid", "GPU-%.16s", device->uuid.bytes);
    output_text(output, "pci_address", "%s", pci_address);
    output_flag(output, "integrated", device->integrated);
}

static void write_compute(const hipDeviceProp_t *device, struct output *output)
{
    output_integer(output, "multiprocessors", device->multiProcessorCount);
    output_integer(output, "clock_mhz", device->clockRate / 1000);
    output_integer(output, "warp_size", device->warpSize);
    output_integer(output, "threads_per_block", device->maxThreadsPerBlock);
    output_integer(output, "threads_per_multiprocessor", device->maxThreadsPerMultiProcessor);
    output_integer(output, "registers_per_block", device->regsPerBlock);
    output_integers(output, "largest_block", device->maxThreadsDim, 3);
    output_integers(output, "largest_grid", device->maxGridSize, 3);
    output_flag(output, "cooperative_launch", device->cooperativeLaunch);
}

static void write_memory(const hipDeviceProp_t *device, size_t free_bytes, struct output *output)
{
    output_size(output, "memory", device->totalGlobalMem);
    output_size(output, "free_memory", free_bytes);
    output_integer(output, "memory_clock_mhz", device->memoryClockRate / 1000);
    output_integer(output, "memory_bus_bits", device->memoryBusWidth);
    output_size(output, "l2_cache", (uint64_t)device->l2CacheSize);
    output_size(output, "shared_memory_per_block", device->sharedMemPerBlock);
    output_flag(output, "large_bar", device->isLargeBar);
    output_flag(output, "ecc", device->ECCEnabled);
    output_flag(output, "managed_memory", device->managedMemory);
}

static hipError_t write_peers(int device, int count, struct output *output)
{
    int *peers = calloc((size_t)count, sizeof(*peers));
    hipError_t error = peers ? hipSuccess : hipErrorOutOfMemory;
    size_t found = 0;
    for (int other = 0; other < count && error == hipSuccess; other++) {
        int reachable = 0;
        if (other != device)
            error = hipDeviceCanAccessPeer(&reachable, device, other);
        if (reachable)
            peers[found++] = other;
    }
    if (error == hipSuccess)
        output_integers(output, "peers", peers, found);
    free(peers);
    return error;
}

static hipError_t write_device(int device, int count, struct output *output)
{
    hipDeviceProp_t properties;
    char pci_address[32];
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    hipError_t error = hipGetDeviceProperties(&properties, device);
    if (error == hipSuccess)
        error = hipDeviceGetPCIBusId(pci_address, sizeof(pci_address), device);
    if (error == hipSuccess)
        error = hipSetDevice(device);
    if (error == hipSuccess)
        error = hipMemGetInfo(&free_bytes, &total_bytes);
    if (error != hipSuccess)
        return error;

    write_identity(&properties, pci_address, output);
    write_compute(&properties, output);
    write_memory(&properties, free_bytes, output);
    return write_peers(device, count, output);
}

bool devices_write(int count, struct output *output)
{
    bool all_written = true;
    output_open_list(output, "devices");
    for (int device = 0; device < count; device++) {
        output_open_item(output, "device", (unsigned)device);
        hipError_t error = write_device(device, count, output);
        if (error != hipSuccess) {
            output_text(output, "problem", "%s", hipGetErrorName(error));
            cli_note("cannot describe device %d: %s", device, hipGetErrorName(error));
            all_written = false;
        }
        output_close_group(output);
    }
    output_close_list(output);
    return all_written;
}
