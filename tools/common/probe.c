#include "common/probe.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static FILE *open_node(const char *root, unsigned node)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/sys/devices/virtual/kfd/kfd/topology/nodes/%u/properties", root, node);
    return fopen(path, "re");
}

/* The N of a node's /dev/dri/renderDN. It is zero for a CPU node, and for a GPU that a container hides. */
static unsigned long read_render_minor(FILE *properties)
{
    static const char key[] = "drm_render_minor ";
    char line[256];
    while (fgets(line, sizeof(line), properties))
        if (strncmp(line, key, strlen(key)) == 0)
            return strtoul(line + strlen(key), NULL, 10);
    return 0;
}

static void explain(const char *path, int error, struct probe_reason *reason)
{
    const char *advice = error == ENOENT ? "the amdgpu driver is not loaded, or the container was not given the device"
                                         : "join the group that owns it, usually render, or give it to the container";
    snprintf(reason->text, sizeof(reason->text), "%.300s: %s (%s)", path, strerror(error), advice);
}

static bool render_node_opens(const char *root, unsigned long minor, struct probe_reason *reason)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/dev/dri/renderD%lu", root, minor);
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0) {
        explain(path, errno, reason);
        return false;
    }
    close(descriptor);
    return true;
}

bool probe_amd_gpu(const char *root, struct probe_reason *reason)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/dev/kfd", root);
    /* access() is used because opening /dev/kfd would make the driver set up this process for compute. */
    if (access(path, R_OK | W_OK) != 0) {
        explain(path, errno, reason);
        return false;
    }

    snprintf(reason->text, sizeof(reason->text), "the amdgpu driver lists no GPU for compute");
    for (unsigned node = 0;; node++) {
        FILE *properties = open_node(root, node);
        if (!properties)
            return false;
        unsigned long minor = read_render_minor(properties);
        fclose(properties);
        if (minor && render_node_opens(root, minor, reason))
            return true;
    }
}

bool probe_on_virtual_gpu(void)
{
    const char *preload = getenv("LD_PRELOAD");
    return preload && strstr(preload, "libhip-vgpu.so");
}

void probe_provider(const char *symbol, char path[PATH_MAX])
{
    Dl_info info;
    void *address = dlsym(RTLD_DEFAULT, symbol);
    if (!address || !dladdr(address, &info) || !realpath(info.dli_fname, path))
        path[0] = '\0';
}
