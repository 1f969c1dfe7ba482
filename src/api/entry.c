#include "api/entry.h"

#include <pthread.h>

#include "api/logging.h"
#include "api/shims.h"
#include "api/trace.h"
#include "ctx/copy/timeline.h"
#include "ctx/graph/capture.h"
#include "ctx/lifecycle/lifecycle.h"
#include "ctx/stream/capturing.h"
#include "util/options.h"

_Thread_local struct entry_errors entry_errors;

/* libamdhip64.so.7 exports it. The call goes through the dynamic loader, so that a program may define its own. */
#pragma weak __hipOnError

hipError_t entry_record_failure(hipError_t failure)
{
    entry_errors.last_failure = failure;
    if (__hipOnError) {
        /* rocgdb's `catch hiperr` reads this layout. */
        const struct {
            uint32_t version, code;
            const char *name, *text;
        } details = {1, failure, api_hipGetErrorName(failure), api_hipGetErrorString(failure)};
        __hipOnError(&details);
    }
    return failure;
}

static void configure(void)
{
    runtime_configure();
    trace_add_observers();
    logging_configure();
}

hipError_t entry_enter(struct observation *observation, bool needs_runtime, bool unsafe)
{
    static const struct observed_runtime runtime = {
        true,
        api_hipGetDevice,
        api_hipStreamIsCapturing,
        api_hipGetSymbolAddress,
        api_hipHostGetDevicePointer,
        api_hipMemGetAddressRange,
        api_hipPointerGetAttributes,
        api_hipMemsetD32Async,
        api_hipGetErrorName,
    };
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, configure);

    /* A preloaded observer may call the runtime, so for its sake the start comes first. A trace includes the start. */
    if (needs_runtime && observers_want_parts() && !runtime_ready() && !runtime_forked)
        runtime_start();
    observation->call.runtime = runtime_ready() ? &runtime : NULL;
    observers_enter(observation);
    hipError_t error = needs_runtime && !runtime_ready() ? runtime_start() : hipSuccess;
    return error == hipSuccess && unsafe && runtime_capturing() ? capture_check_unsafe_call(observation->call.name)
                                                                : error;
}

void entry_leave(struct observation *observation, const void *result)
{
    observation->call.result = result;
    observers_leave(observation);
}

hipError_t entry_unsupported(const char *name)
{
    struct observation observation = {.call = {.name = name, .result_kind = 'e'}};

    entry_enter(&observation, false, false);
    hipError_t result = error_report(hipErrorNotSupported, "%s is not built in libhip " LIBHIP_VERSION, name);
    entry_leave(&observation, &result);
    return result;
}

hipError_t api_hipProfilerStart(void)
{
    if (options.trace_api || timeline_on)
        atomic_fetch_or(&runtime_gate, RUNTIME_GATE_TRACE);
    return hipSuccess;
}

hipError_t api_hipProfilerStop(void)
{
    atomic_fetch_and(&runtime_gate, ~(unsigned)RUNTIME_GATE_TRACE);
    return hipSuccess;
}

const char *api_hipApiName(uint32_t id)
{
    return id < entry_name_count && entry_names[id][0] ? entry_names[id] : "unknown";
}
