#pragma once

#include "hip/hip_runtime_api.h"
#include "util/macros.h"

/* Logs the cause of a failure and gives `error` back: `return error_report(hipErrorInvalidValue, "...")`. */
CORE_EXPORT COLD hipError_t error_report(hipError_t error, const char *format, ...) PRINTF_LIKE(2);
