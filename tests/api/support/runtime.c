/* Finds out, inside the process, which library answers the HIP calls. */
#include <dlfcn.h>
#include <link.h>

#include "support/support.h"

#ifdef __HIP_PLATFORM_NVIDIA__

bool on_nvidia(void)
{
    return true;
}

const char *runtime_path(void)
{
    return "the CUDA runtime";
}

bool runtime_lacks(const char *functions, char *missing, size_t size)
{
    (void)functions;
    memset(missing, 0, size);
    return false;
}

#else

bool on_nvidia(void)
{
    return false;
}

const char *runtime_path(void)
{
    Dl_info library;
    return dladdr(dlsym(RTLD_DEFAULT, "hipMalloc"), &library) ? library.dli_fname : "nothing";
}

bool runtime_lacks(const char *functions, char *missing, size_t size)
{
    for (const char *name = functions; *name; name += strspn(name, " ")) {
        int length = (int)strcspn(name, " ");
        snprintf(missing, size, "%.*s", length, name);
        if (soname_abi() && !dlsym(RTLD_DEFAULT, missing))
            return true;
        name += length;
    }
    return false;
}

#endif

static int is_core(struct dl_phdr_info *library, size_t size, void *data)
{
    (void)size;
    (void)data;
    return strstr(library->dlpi_name, "/libhip-core.so") != NULL;
}

bool on_libhip(void)
{
    return dl_iterate_phdr(is_core, NULL);
}

int soname_abi(void)
{
    static const char stem[] = "libamdhip64.so.";
    const char *name = strstr(runtime_path(), stem);
    return name ? name[strlen(stem)] - '0' : 0;
}

const char *runtime_name(void)
{
    static char name[16];
    if (on_nvidia())
        return "cuda";
    if (!soname_abi())
        return on_libhip() ? "libhip" : "unknown";
    snprintf(name, sizeof(name), "%s%d", on_libhip() ? "libhip" : "stock", soname_abi());
    return name;
}
