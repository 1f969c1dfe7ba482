#pragma once

#include "hip/hip_runtime_api.h"
#include "hsa_backend/status.h"
#include "util/macros.h"

CORE_EXPORT COLD void error_log(const char *format, ...) PRINTF_LIKE(1);

/* Logs the cause of a failure and gives `error` back: `return error_report(hipErrorInvalidValue, "...")`. */
#define error_report(error, ...) (error_log(__VA_ARGS__), (hipError_t)(error))

/* For a pointer argument that must not be NULL. */
#define error_null(name) error_report(hipErrorInvalidValue, "%s: " #name " is NULL", error_caller(__func__))

/* Gives `object`, the result of looking `handle` up. If that is NULL, it logs that the handle "is not `what`". */
#define found_or_report(object, handle, what)                                                                          \
    ((void *)(object) ?: (error_log("%p is not " what, (const void *)(handle)), NULL))

/* The public name of the shim `function`. */
const char *error_caller(const char *function);

hipError_t error_from_failure(enum hb_status status);

static inline hipError_t error_from_status(enum hb_status status)
{
    return likely(status == HB_OK) ? hipSuccess : error_from_failure(status);
}

/* Tells the compiler what a function that reports a failure gives, so that its callers keep nothing across it. */
static ALWAYS_INLINE hipError_t never_success(hipError_t error)
{
    if (error == hipSuccess)
        __builtin_unreachable();
    return error;
}
