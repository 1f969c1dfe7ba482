#include "nodes.h"

#include "device.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define KFD_MAJOR_NUMBER 240
#define NODE_COUNT (NODE_KFD + 1)

static int descriptors[NODE_COUNT];
static _Atomic ino_t inodes[NODE_COUNT];
static ino_t parent_inodes[NODE_COUNT];
static _Atomic dev_t memory_file_device;

int reopen_descriptor(pid_t process, int descriptor, int flags)
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/fd/%d", (int)process, descriptor);
    int reopened = open(path, flags);
    return reopened < 0 ? -errno : reopened;
}

int node_open(int node, int flags)
{
    if (!inodes[node]) {
        struct stat status;
        int descriptor = memfd_create(node == NODE_KFD ? "vgpu-kfd" : "vgpu-render", MFD_CLOEXEC);
        if (descriptor < 0 || fstatat(descriptor, "", &status, AT_EMPTY_PATH) != 0)
            return -errno;
        descriptors[node] = descriptor;
        memory_file_device = status.st_dev;
        inodes[node] = status.st_ino;
    }
    int descriptor = fcntl(descriptors[node], flags & O_CLOEXEC ? F_DUPFD_CLOEXEC : F_DUPFD, 0);
    return descriptor < 0 ? -errno : descriptor;
}

int node_from_status(const struct stat *status)
{
    if (!memory_file_device || status->st_dev != memory_file_device)
        return NODE_NONE;
    for (int node = 0; node < NODE_COUNT; node++) {
        if (status->st_ino == inodes[node])
            return node;
        if (status->st_ino == parent_inodes[node])
            return NODE_OF_PARENT;
    }
    return NODE_NONE;
}

int node_from_descriptor(int descriptor)
{
    struct stat status;
    if (!memory_file_device || descriptor < 0 || fstatat(descriptor, "", &status, AT_EMPTY_PATH) != 0)
        return NODE_NONE;
    return node_from_status(&status);
}

void node_describe(int node, struct stat *status)
{
    status->st_mode = S_IFCHR | 0666;
    status->st_rdev =
        node == NODE_KFD ? makedev(KFD_MAJOR_NUMBER, 0) : makedev(DRM_MAJOR_NUMBER, FIRST_RENDER_MINOR + node);
}

void node_forget_all(void)
{
    for (int node = 0; node < NODE_COUNT; node++) {
        if (!inodes[node])
            continue;
        close(descriptors[node]);
        parent_inodes[node] = inodes[node];
        inodes[node] = 0;
    }
}
