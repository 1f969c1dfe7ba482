#include "hsa_backend/rocr.h"

#include "util/log.h"

const char *rocr_status_text(hsa_status_t status)
{
    const char *text = NULL;
    return hsa_status_string(status, &text) == HSA_STATUS_SUCCESS && text ? text : "an unknown status";
}

enum hb_status rocr_failure(hsa_status_t status, const char *action)
{
    log_error("cannot %s: ROCr says %s", action, rocr_status_text(status));
    switch (status) {
    case HSA_STATUS_ERROR_OUT_OF_RESOURCES:
    case HSA_STATUS_ERROR_INVALID_ALLOCATION:
        return HB_NO_MEMORY;
    case HSA_STATUS_ERROR_INVALID_ARGUMENT:
        return HB_INVALID;
    case HSA_STATUS_ERROR_INVALID_CODE_OBJECT:
    case HSA_STATUS_ERROR_INVALID_ISA_NAME:
    case HSA_STATUS_ERROR_VARIABLE_UNDEFINED:
        return HB_BAD_IMAGE;
    case HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS:
        return HB_NO_CODE;
    default:
        return HB_FAILED;
    }
}
