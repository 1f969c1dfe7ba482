#include "os/nodes.h"

#include "base/descriptors.h"
#include "base/device.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define KFD_MAJOR_NUMBER 240
/* Seconds that reach into the 2160s, to which the opener's process id is added. The nanoseconds are the node. */
#define FIRST_STAMP INT64_C(0x176000000)
#define PROCESS_LIMIT (1 << 22)

/* The descriptor is read-only, since libdrm may duplicate it to a closed stdout, and a write would change the time. */
int node_open(int node, int flags)
{
    struct timespec times[] = {{0, UTIME_OMIT}, {FIRST_STAMP + vgpu.process, node}};
    int file = memfd_create("vgpu-node", MFD_CLOEXEC);
    if (file < 0)
        return -errno;

    int descriptor =
        futimens(file, times) == 0 ? descriptor_reopen(THIS_PROCESS, file, O_RDONLY | (flags & O_CLOEXEC)) : -EIO;
    close(file);
    return descriptor;
}

int node_from_status(const struct stat *status)
{
    time_t stamp = status->st_mtim.tv_sec;
    int node = (int)status->st_mtim.tv_nsec;

    if (status->st_nlink || status->st_size || stamp < FIRST_STAMP || stamp > FIRST_STAMP + PROCESS_LIMIT)
        return NODE_NONE;
    return node_is_device(node) && stamp - FIRST_STAMP != vgpu.process ? NODE_OF_PARENT : node;
}

int node_from_descriptor(int descriptor)
{
    struct stat status;
    return descriptor >= 0 && descriptor_status(descriptor, &status) ? node_from_status(&status) : NODE_NONE;
}

dev_t node_device_number(int node)
{
    if (node == NODE_KFD)
        return makedev(KFD_MAJOR_NUMBER, 0);
    if (node >= NODE_FIRST_CARD)
        return makedev(DRM_MAJOR_NUMBER, vgpu.gpus[node - NODE_FIRST_CARD].card_minor);
    return makedev(DRM_MAJOR_NUMBER, FIRST_RENDER_MINOR + node);
}
