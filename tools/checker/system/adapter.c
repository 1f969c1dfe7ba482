#include "checker/system/adapter.h"

#include <dlfcn.h>
#include <hsa/hsa.h>

#pragma weak hip_observer

#define RUNTIME(function)                                                                                              \
    (__extension__({                                                                                                   \
        static void *cache;                                                                                            \
        (__typeof__(function) *)runtime_function(&cache, #function);                                                   \
    }))

/* Tells the checker that this library is loaded. */
EXPORT const bool hip_check_adapter = true;

static struct observed_runtime runtime;
static bool runtime_is_observed;
static _Thread_local unsigned depth;

/* RTLD_NEXT does not see a runtime that came in with a plug-in, under RTLD_LOCAL. */
static void *find_function(const char *name)
{
    static const char *const sonames[] = {
        "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libhip.so.1", "libhsa-runtime64.so.1",
    };
    void *function = dlsym(RTLD_NEXT, name);

    for (size_t i = 0; !function && i < sizeof(sonames) / sizeof(*sonames); i++) {
        /* The handle is kept, so that the definition stays loaded. */
        void *library = dlopen(sonames[i], RTLD_LAZY | RTLD_NOLOAD);
        function = library ? dlsym(library, name) : NULL;
    }
    return function;
}

void *runtime_function(void **cache, const char *name)
{
    void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);

    if (!function)
        __atomic_store_n(cache, function = find_function(name), __ATOMIC_RELAXED);
    return function;
}

/* The system's runtime may be libhip, which tells the observer itself. AMD's layout of attributes differs by version.
 */
static void find_runtime(void)
{
    runtime_is_observed = &hip_observer && !dlopen("libhip-core.so", RTLD_LAZY | RTLD_NOLOAD);
    runtime = (struct observed_runtime){
        .get_device = RUNTIME(hipGetDevice),
        .is_capturing = RUNTIME(hipStreamIsCapturing),
        .symbol_address = RUNTIME(hipGetSymbolAddress),
        .device_pointer = RUNTIME(hipHostGetDevicePointer),
        .address_range = RUNTIME(hipMemGetAddressRange),
        .fill = RUNTIME(hipMemsetD32Async),
        .error_name = RUNTIME(hipGetErrorName),
    };
    dlerror(); /* the program must not take a failure of these for its own */
}

void adapter_enter(struct adapted_call *adapted)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, find_runtime);
    /* The runtime calls some of its own functions. */
    adapted->observed = depth++ == 0 && runtime_is_observed;
    if (!adapted->observed)
        return;
    if (adapted->per_thread && !adapted->call.effect.stream)
        adapted->call.effect.stream = hipStreamPerThread;
    adapted->call.runtime = &runtime;
    adapted->entered = hip_observer.enter(&adapted->call);
}

void adapter_leave(struct adapted_call *adapted, const hipError_t *result)
{
    adapted->call.result = result;
    if (adapted->observed)
        hip_observer.leave(&adapted->call, adapted->entered);
    depth--;
}

/* AMD's runtime takes the place of each packet with this function, on the thread of the call, before it writes there.
 */
EXPORT uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t *queue, uint64_t value)
{
    uint64_t index = RUNTIME(hsa_queue_add_write_index_screlease)(queue, value);

    if (depth > 0 && runtime_is_observed)
        hip_observer.dispatch(&(struct observed_dispatch){.ring = queue, .index = index, .count = value, .device = -1});
    return index;
}
