#include "ctx/memory/pool.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct pool_file {
    char magic[16];
    char uuid[sizeof(((struct hb_agent_info *)NULL)->uuid)];
    uint32_t pci_domain, pci_location;
};

static struct pool_file describe_pool_of(const struct device *device)
{
    const struct hb_agent_info *info = &device->agent->info;
    struct pool_file file = {"libhip pool 1", .pci_domain = info->pci_domain, .pci_location = info->pci_location};
    memcpy(file.uuid, info->uuid, sizeof(file.uuid));
    return file;
}

hipError_t pool_file_export(const struct pool *pool, int *descriptor)
{
    struct pool_file contents = describe_pool_of(pool->device);
    int file = memfd_create("hip-pool", MFD_CLOEXEC);
    if (file < 0 || write(file, &contents, sizeof(contents)) != sizeof(contents)) {
        hipError_t error =
            error_report(hipErrorOperatingSystem, "cannot make a descriptor for a pool: %s", strerror(errno));
        if (file >= 0)
            close(file);
        return error;
    }
    *descriptor = file;
    return hipSuccess;
}

hipError_t pool_file_import(int descriptor, hipMemPool_t *handle)
{
    struct pool_file contents = {0};
    bool whole = pread(descriptor, &contents, sizeof(contents), 0) == sizeof(contents);
    for (int i = 0; whole && i < device_count; i++) {
        struct pool_file expected = describe_pool_of(&devices[i]);
        if (memcmp(&contents, &expected, sizeof(contents)) != 0)
            continue;
        struct pool *pool = NULL;
        hipError_t error =
            pool_create(&devices[i], &(hipMemPoolProps){.handleTypes = hipMemHandleTypePosixFileDescriptor}, &pool);
        if (error == hipSuccess) {
            pool->imported = true;
            *handle = handle_of(&pool->slot);
        }
        return error;
    }
    return error_report(hipErrorInvalidValue, "descriptor %d is not that of a pool on a device that this process sees",
                        descriptor);
}
