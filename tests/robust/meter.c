#include "meter.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <hsa/hsa_ext_amd.h>
#include <hsa/hsa_ext_image.h>

#include "redirect.h"

#define CORE "libhip-core"

/* libhip pools buffers of these sizes, and how many depends on timing, so they are not counted as held. */
#define ARGUMENT_CHUNK (256 << 10)
#define STAGING_BUFFER (1 << 20)

static struct refusal private_refusal;
struct refusal *meter_refusal = &private_refusal;
static _Thread_local const char *inside;

static _Atomic uint64_t requests[REQUEST_KINDS];
static _Atomic uint64_t first_refused[REQUEST_KINDS], last_refused[REQUEST_KINDS];
static _Atomic uint64_t submissions;
static atomic_bool any_refused;
static atomic_long blocks, buffers, pins, executables;

static bool refuses(enum request kind, const char *name)
{
    uint64_t number = ++requests[kind];
    if (number < first_refused[kind] || number > last_refused[kind])
        return false;
    any_refused = true;
    *meter_refusal = (struct refusal){name, inside};
    errno = ENOMEM;
    return true;
}

void meter_refuse(enum request kind, uint64_t first, uint64_t last)
{
    any_refused = false;
    first_refused[kind] = requests[kind] + first;
    last_refused[kind] = requests[kind] + last;
}

bool meter_relent(void)
{
    for (int kind = 0; kind < REQUEST_KINDS; kind++)
        last_refused[kind] = 0;
    return any_refused;
}

uint64_t meter_requests(enum request kind)
{
    return requests[kind];
}

static void *our_reallocarray(void *old, size_t count, size_t size)
{
    bool fresh = !old;
    void *block = refuses(REQUEST_MEMORY, "realloc") ? NULL : reallocarray(old, count, size);
    blocks += block && fresh;
    return block;
}

static void *our_realloc(void *old, size_t size)
{
    return our_reallocarray(old, 1, size);
}

static void *our_calloc(size_t count, size_t size)
{
    void *block = refuses(REQUEST_MEMORY, "calloc") ? NULL : calloc(count, size);
    blocks += block != NULL;
    return block;
}

static void *our_malloc(size_t size)
{
    void *block = refuses(REQUEST_MEMORY, "malloc") ? NULL : malloc(size);
    blocks += block != NULL;
    return block;
}

static void *our_aligned_alloc(size_t alignment, size_t size)
{
    void *block = refuses(REQUEST_MEMORY, "aligned_alloc") ? NULL : aligned_alloc(alignment, size);
    blocks += block != NULL;
    return block;
}

static void our_free(void *block)
{
    blocks -= block != NULL;
    free(block);
}

static void *our_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    return refuses(REQUEST_MEMORY, "mmap") ? MAP_FAILED : mmap(address, size, protection, flags, file, offset);
}

static int our_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *data)
{
    return refuses(REQUEST_MEMORY, "pthread_create") ? EAGAIN : pthread_create(thread, attributes, run, data);
}

static const char *ioctl_name(unsigned long request)
{
    static const char *const names[256] = {
        [0x02] = "CREATE_QUEUE",           [0x03] = "DESTROY_QUEUE",         [0x04] = "SET_MEMORY_POLICY",
        [0x07] = "UPDATE_QUEUE",           [0x08] = "CREATE_EVENT",          [0x09] = "DESTROY_EVENT",
        [0x13] = "SET_TRAP_HANDLER",       [0x16] = "ALLOC_MEMORY_OF_GPU",   [0x17] = "FREE_MEMORY_OF_GPU",
        [0x18] = "MAP_MEMORY_TO_GPU",      [0x19] = "UNMAP_MEMORY_FROM_GPU", [0x1e] = "ALLOC_QUEUE_GWS",
        [0x11] = "SET_SCRATCH_BACKING_VA", [0x12] = "GET_TILE_CONFIG",       [0x24] = "EXPORT_DMABUF",
        [0x25] = "RUNTIME_ENABLE",
    };
    return _IOC_TYPE(request) != 'K' ? "an ioctl of DRM"
           : names[_IOC_NR(request)] ? names[_IOC_NR(request)]
                                     : "an ioctl";
}

static int our_ioctl(int file, unsigned long request, void *arguments)
{
    unsigned number = _IOC_TYPE(request) == 'K' ? _IOC_NR(request) : 0;
    const char *name = ioctl_name(request);
    bool by_timing = number == 0x05 || (number >= 0x0a && number <= 0x0c);
    if ((!by_timing && refuses(REQUEST_IOCTL, name)) || (number == 0x02 && refuses(REQUEST_QUEUE, name)) ||
        (number == 0x08 && refuses(REQUEST_EVENT, name)))
        return -1;
    return ioctl(file, request, arguments);
}

/* Ends a call of ROCr's that began by setting `inside`. */
static hsa_status_t leave(hsa_status_t status)
{
    if (meter_refusal->inside == inside)
        meter_refusal->inside = NULL;
    inside = NULL;
    return status;
}

/* The type through which we wrap the functions in which ROCr is known to crash. None has over ten arguments. */
typedef hsa_status_t any_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                                  uintptr_t, uintptr_t, uintptr_t);
#define WATCH(name)                                                                                                    \
    static hsa_status_t our_##name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f,       \
                                   uintptr_t g, uintptr_t h, uintptr_t i, uintptr_t j)                                 \
    {                                                                                                                  \
        any_function *volatile function = (any_function *)(void (*)(void))(name);                                      \
        inside = #name;                                                                                                \
        return leave(function(a, b, c, d, e, f, g, h, i, j));                                                          \
    }
WATCH(hsa_init)
WATCH(hsa_queue_create)
WATCH(hsa_executable_load_agent_code_object)
WATCH(hsa_executable_freeze)
WATCH(hsa_agent_get_info)
WATCH(hsa_ext_image_create_with_layout)
WATCH(hsa_ext_image_destroy)
WATCH(hsa_ext_sampler_create)
WATCH(hsa_ext_sampler_destroy)

/* Only newer ROCr has hsa_amd_vmem_set_access(), so libhip finds it with dlsym(). */
static any_function *vmem_set_access;
WATCH(vmem_set_access)

static void *our_dlsym(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    if (!symbol || strcmp(name, "hsa_amd_vmem_set_access") != 0)
        return symbol;
    vmem_set_access = (any_function *)symbol;
    return (void *)our_vmem_set_access;
}

/* Counts an object as released even if ROCr reports a failure, since libhip can do no more about it. */
static hsa_status_t taken(atomic_long *count, hsa_status_t status)
{
    *count += status == HSA_STATUS_SUCCESS;
    return status;
}

static hsa_status_t our_allocate(hsa_amd_memory_pool_t pool, size_t size, uint32_t flags, void **buffer)
{
    hsa_status_t status = hsa_amd_memory_pool_allocate(pool, size, flags, buffer);
    bool pooled = size == ARGUMENT_CHUNK || size == STAGING_BUFFER;
    blocks -= pooled && status == HSA_STATUS_SUCCESS;
    return pooled ? status : taken(&buffers, status);
}

static hsa_status_t our_release(void *buffer)
{
    buffers -= buffer != NULL;
    inside = "hsa_amd_memory_pool_free";
    return leave(hsa_amd_memory_pool_free(buffer));
}

static hsa_status_t our_pin(void *host, size_t size, hsa_agent_t *agents, int count, hsa_amd_memory_pool_t pool,
                            uint32_t flags, void **mapped)
{
    return taken(&pins, hsa_amd_memory_lock_to_pool(host, size, agents, count, pool, flags, mapped));
}

static hsa_status_t our_unpin(void *host)
{
    pins--;
    inside = "hsa_amd_memory_unlock";
    return leave(hsa_amd_memory_unlock(host));
}

static hsa_status_t our_create_executable(hsa_profile_t profile, hsa_default_float_rounding_mode_t rounding,
                                          const char *options, hsa_executable_t *executable)
{
    return taken(&executables, hsa_executable_create_alt(profile, rounding, options, executable));
}

static hsa_status_t our_destroy_executable(hsa_executable_t executable)
{
    executables--;
    inside = "hsa_executable_destroy";
    return leave(hsa_executable_destroy(executable));
}

static hsa_status_t our_create_signal(hsa_signal_value_t value, uint32_t count, const hsa_agent_t *consumers,
                                      uint64_t attributes, hsa_signal_t *signal)
{
    hsa_status_t status = hsa_amd_signal_create(value, count, consumers, attributes, signal);
    blocks -= status == HSA_STATUS_SUCCESS;
    return status;
}

static hsa_status_t our_copy(void *to, hsa_agent_t to_agent, const void *from, hsa_agent_t from_agent, size_t size,
                             uint32_t count, const hsa_signal_t *dependencies, hsa_signal_t done)
{
    submissions++;
    inside = "hsa_amd_memory_async_copy";
    return leave(hsa_amd_memory_async_copy(to, to_agent, from, from_agent, size, count, dependencies, done));
}

static void our_ring(hsa_signal_t doorbell, hsa_signal_value_t index)
{
    submissions++;
    hsa_signal_store_relaxed(doorbell, index);
}

uint64_t meter_submissions(void)
{
    return submissions;
}

void meter_install(void)
{
    static const struct {
        const char *name;
        void *replacement;
    } functions[] = {
        {"malloc", (void *)our_malloc},
        {"calloc", (void *)our_calloc},
        {"aligned_alloc", (void *)our_aligned_alloc},
        {"realloc", (void *)our_realloc},
        {"reallocarray", (void *)our_reallocarray},
        {"free", (void *)our_free},
        {"mmap64", (void *)our_mmap},
        {"pthread_create", (void *)our_pthread_create},
        {"ioctl", (void *)our_ioctl},
        {"dlsym", (void *)our_dlsym},
        {"hsa_amd_memory_pool_allocate", (void *)our_allocate},
        {"hsa_amd_memory_pool_free", (void *)our_release},
        {"hsa_amd_memory_lock_to_pool", (void *)our_pin},
        {"hsa_amd_memory_unlock", (void *)our_unpin},
        {"hsa_executable_create_alt", (void *)our_create_executable},
        {"hsa_executable_destroy", (void *)our_destroy_executable},
        {"hsa_amd_signal_create", (void *)our_create_signal},
        {"hsa_init", (void *)our_hsa_init},
        {"hsa_queue_create", (void *)our_hsa_queue_create},
        {"hsa_amd_memory_async_copy", (void *)our_copy},
        {"hsa_signal_store_relaxed", (void *)our_ring},
        {"hsa_executable_load_agent_code_object", (void *)our_hsa_executable_load_agent_code_object},
        {"hsa_executable_freeze", (void *)our_hsa_executable_freeze},
        {"hsa_agent_get_info", (void *)our_hsa_agent_get_info},
        {"hsa_ext_image_create_with_layout", (void *)our_hsa_ext_image_create_with_layout},
        {"hsa_ext_image_destroy", (void *)our_hsa_ext_image_destroy},
        {"hsa_ext_sampler_create", (void *)our_hsa_ext_sampler_create},
        {"hsa_ext_sampler_destroy", (void *)our_hsa_ext_sampler_destroy},
    };
    bool whole = true;
    for (size_t i = 0; i < sizeof(functions) / sizeof(functions[0]); i++)
        whole &= redirect(CORE, functions[i].name, functions[i].replacement) > 0;
    /* ROCt is a library of its own, or a part of ROCr. */
    whole &= redirect("libhsa", "ioctl", (void *)our_ioctl) > 0;
    redirect("libdrm", "ioctl", (void *)our_ioctl);
    if (!whole) {
        fputs("cannot watch the calls of " CORE " and ROCr\n", stderr);
        exit(1);
    }
}

struct holdings meter_holdings(void)
{
    struct holdings holdings = {blocks, buffers, pins, executables, 0};
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        /* The virtual GPU's descriptors do not count: it has one for each buffer, ROCr's own included. */
        char target[64] = "";
        holdings.descriptors +=
            readlinkat(dirfd(folder), entry->d_name, target, sizeof(target) - 1) > 0 && !strstr(target, "vgpu-");
    }
    if (folder)
        closedir(folder);
    return holdings;
}
