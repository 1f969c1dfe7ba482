#include "ctx/core/error.h"

#include <string.h>

#include "util/log.h"

void error_log(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_error_va(format, arguments);
    va_end(arguments);
}

const char *error_caller(const char *function)
{
    return strncmp(function, "api_", 4) == 0 ? function + 4 : function;
}

hipError_t error_from_failure(enum hb_status status)
{
    static const hipError_t errors[] = {
        [HB_NO_MEMORY] = hipErrorOutOfMemory,
        [HB_NO_DEVICE] = hipErrorNoDevice,
        [HB_NO_RESOURCES] = hipErrorOutOfMemory,
        [HB_INVALID] = hipErrorInvalidValue,
        [HB_UNSUPPORTED] = hipErrorNotSupported,
        [HB_BAD_IMAGE] = hipErrorInvalidImage,
        [HB_NO_CODE] = hipErrorNoBinaryForGpu,
        [HB_NOT_FOUND] = hipErrorNotFound,
        [HB_TIMEOUT] = hipErrorNotReady,
        [HB_FAILED] = hipErrorUnknown,
        [HB_FAULT_MEMORY] = hipErrorIllegalAddress,
        [HB_FAULT_TRAP] = hipErrorLaunchFailure,
        [HB_FAULT_ASSERT] = hipErrorAssert,
        [HB_FAULT_INSTRUCTION] = hipErrorLaunchFailure,
        [HB_FAULT_RESOURCES] = hipErrorLaunchOutOfResources,
        [HB_FAULT_ECC] = hipErrorECCNotCorrectable,
        [HB_FAULT_OTHER] = hipErrorLaunchFailure,
    };
    return errors[status];
}
