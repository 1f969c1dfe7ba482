/* Linking at run time. The system's hiprtc does it, and a hipLinkState_t is its own state. */
#include <stdbool.h>

#include "api/rtc.h"
#include "api/shims.h"
#include "ctx/core/error.h"

#define LINKER(name) ((__typeof__(name) *)rtc_function(HIP_VERSION_MAJOR, #name))

static hipError_t translate(const char *caller, hiprtcResult result)
{
    if (result == HIPRTC_SUCCESS)
        return hipSuccess;

    hipError_t error = result == HIPRTC_ERROR_OUT_OF_MEMORY ? hipErrorOutOfMemory
                       : result == HIPRTC_ERROR_LINKING     ? hipErrorInvalidImage
                                                            : hipErrorInvalidValue;
    return error_report(error, "%s: hiprtc answered %s", error_caller(caller), LINKER(hiprtcGetErrorString)(result));
}

hipError_t api_hipLinkCreate(unsigned option_count, hipJitOption *option_names, void **option_values,
                             hipLinkState_t *state)
{
    hiprtcLinkState made;

    if (!state)
        return error_null(state);
    if (!LINKER(hiprtcLinkCreate))
        return hipErrorNotSupported;
    hipError_t error = translate(__func__, LINKER(hiprtcLinkCreate)(option_count, option_names, option_values, &made));
    if (error == hipSuccess)
        *state = (hipLinkState_t)made;
    return error;
}

/* If hiprtc has no linker, hipLinkCreate() has never succeeded, so no state can be valid. */
static bool may_be_alive(hipLinkState_t state)
{
    return state && LINKER(hiprtcLinkCreate);
}

hipError_t api_hipLinkAddData(hipLinkState_t state, hipJitInputType type, void *data, size_t size, const char *name,
                              unsigned option_count, hipJitOption *option_names, void **option_values)
{
    if (!may_be_alive(state))
        return hipErrorInvalidHandle;
    return translate(__func__, LINKER(hiprtcLinkAddData)((hiprtcLinkState)state, type, data, size, name, option_count,
                                                         option_names, option_values));
}

hipError_t api_hipLinkAddFile(hipLinkState_t state, hipJitInputType type, const char *path, unsigned option_count,
                              hipJitOption *option_names, void **option_values)
{
    if (!may_be_alive(state))
        return hipErrorInvalidHandle;
    if (!path)
        return error_null(path);
    return translate(__func__, LINKER(hiprtcLinkAddFile)((hiprtcLinkState)state, type, path, option_count, option_names,
                                                         option_values));
}

hipError_t api_hipLinkComplete(hipLinkState_t state, void **image, size_t *size)
{
    if (!may_be_alive(state))
        return hipErrorInvalidHandle;
    return translate(__func__, LINKER(hiprtcLinkComplete)((hiprtcLinkState)state, image, size));
}

hipError_t api_hipLinkDestroy(hipLinkState_t state)
{
    if (!may_be_alive(state))
        return hipErrorInvalidHandle;
    return translate(__func__, LINKER(hiprtcLinkDestroy)((hiprtcLinkState)state));
}
