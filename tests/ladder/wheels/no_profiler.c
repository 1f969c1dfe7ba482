/*
 * Stands where the wheels of CuPy and JAX look for AMD's profilers, libroctracer64 and librocprofiler-sdk, which
 * neither Debian nor PyPI has. The loader needs these names, and nothing but profiling calls them. Each one fails.
 */
#include <stdio.h>

/* ROCPROFILER_STATUS_ERROR. */
#define FAILURE 1

#define REFUSE(name)                                                                                                   \
    int name(void)                                                                                                     \
    {                                                                                                                  \
        fputs("no profiler: " #name " was called\n", stderr);                                                          \
        return FAILURE;                                                                                                \
    }

REFUSE(roctracer_start)
REFUSE(roctracer_stop)

REFUSE(rocprofiler_assign_callback_thread)
REFUSE(rocprofiler_configure_buffer_tracing_service)
REFUSE(rocprofiler_configure_callback_tracing_service)
REFUSE(rocprofiler_context_is_valid)
REFUSE(rocprofiler_create_buffer)
REFUSE(rocprofiler_create_callback_thread)
REFUSE(rocprofiler_create_context)
REFUSE(rocprofiler_flush_buffer)
REFUSE(rocprofiler_force_configure)
REFUSE(rocprofiler_get_timestamp)
REFUSE(rocprofiler_iterate_callback_tracing_kind_operations)
REFUSE(rocprofiler_iterate_callback_tracing_kinds)
REFUSE(rocprofiler_query_available_agents)
REFUSE(rocprofiler_query_callback_tracing_kind_name)
REFUSE(rocprofiler_query_callback_tracing_kind_operation_name)
REFUSE(rocprofiler_start_context)
REFUSE(rocprofiler_stop_context)

const char *rocprofiler_get_status_string(int status)
{
    (void)status;
    return "there is no profiler";
}
