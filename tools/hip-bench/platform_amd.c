/*
 * Registers the kernels as a compiler's constructor would. The module links no runtime: hip-bench loads one of any
 * soname first, so only what all sonames share may be named here.
 */
#include "platform.h"

#include <dlfcn.h>

#include "bench.h"
#include "common/kernels.h"

static const struct {
    uint32_t magic;
    uint32_t version;
    const void *bundle;
    const void *unused;
} wrapper = {0x48495046, 1, tool_kernels, NULL};

/* A kernel is known by the address of a host object, which a compiler makes a pointer. */
static void *count_launch_key, *wait_for_flag_key;
static hipError_t (*get_properties)(hipDeviceProp_t *properties, int device);

static void *need(const char *name)
{
    void *function = dlsym(RTLD_DEFAULT, name);
    if (!function)
        bench_fail("the runtime has no %s", name);
    return function;
}

void platform_start(void)
{
    void **(*register_binary)(const void *) = need("__hipRegisterFatBinary");
    void (*register_function)(void **, const void *, const char *, const char *, int, void *, void *, void *, void *,
                              void *) = need("__hipRegisterFunction");
    void **binary = register_binary(&wrapper);
    register_function(binary, &count_launch_key, "count_launch", "count_launch", -1, NULL, NULL, NULL, NULL, NULL);
    register_function(binary, &wait_for_flag_key, "wait_for_flag", "wait_for_flag", -1, NULL, NULL, NULL, NULL, NULL);

    get_properties = dlsym(RTLD_DEFAULT, "hipGetDevicePropertiesR0600");
    if (!get_properties)
        get_properties = need("hipGetDeviceProperties");
}

const void *platform_count_launch(void)
{
    return &count_launch_key;
}

const void *platform_wait_for_flag(void)
{
    return &wait_for_flag_key;
}

const void *platform_image(void)
{
    return tool_kernels;
}

hipError_t platform_properties(hipDeviceProp_t *properties)
{
    return get_properties(properties, 0);
}
