#include "api/entry.h"

#include "api/logging.h"
#include "api/shims.h"
#include "api/trace.h"
#include "ctx/graph/capture.h"
#include "ctx/lifecycle/start.h"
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

hipError_t entry_enter(struct entry_call *call, bool needs_runtime)
{
    runtime_configure();
    logging_configure();
    unsigned gate = atomic_load(&runtime_gate);
    call->traced = gate & RUNTIME_GATE_TRACE;
    call->logged = gate & RUNTIME_GATE_LOG;
    if (call->logged)
        trace_log_call(call);
    if (call->traced)
        call->start_ns = clock_now();
    if (call->traced && timeline_on)
        timeline_enter(&call->frame, call->name, call->start_ns);
    hipError_t error = needs_runtime ? runtime_start() : hipSuccess;
    return error == hipSuccess && call->unsafe && runtime_capturing() ? capture_check_unsafe_call(call->name) : error;
}

void entry_leave(const struct entry_call *call, char result_kind, const void *result)
{
    if (call->traced)
        trace_call(call, result_kind, result, clock_now() - call->start_ns);
    if (call->logged)
        trace_log_result(call, result_kind, result);
}

hipError_t entry_unsupported(const char *name)
{
    struct entry_call call = {.name = name};

    entry_enter(&call, false);
    hipError_t result = error_report(hipErrorNotSupported, "%s is not built in libhip " LIBHIP_VERSION, name);
    entry_leave(&call, 'e', &result);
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
