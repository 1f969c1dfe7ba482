#include "api/entry.h"

#include "api/shims.h"
#include "api/trace.h"
#include "ctx/graph/capture.h"
#include "util/options.h"

_Thread_local struct entry_errors entry_errors;

hipError_t entry_enter(struct entry_call *call, bool needs_runtime)
{
    runtime_configure();
    call->traced = atomic_load(&runtime_gate) & RUNTIME_GATE_TRACE;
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
