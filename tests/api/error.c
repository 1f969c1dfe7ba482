/* The last error, and the names of errors. */
#include "suite.h"

CASE(last_error_is_read_once, "hipGetLastError hipPeekAtLastError", ANYWHERE)
{
    SUCCEEDS(hipPeekAtLastError());
    REFUSED(hipSetDevice(-1));
    FAILS(hipPeekAtLastError(), hipErrorInvalidDevice);
    FAILS(hipPeekAtLastError(), hipErrorInvalidDevice);
    FAILS(hipGetLastError(), hipErrorInvalidDevice);
    SUCCEEDS(hipGetLastError());
    SUCCEEDS(hipPeekAtLastError());
}

CASE(last_error_is_the_latest_failure, "hipGetLastError", ANYWHERE)
{
    REFUSED(hipSetDevice(-1));
    REFUSED(hipMalloc(NULL, 16));
    FAILS(hipGetLastError(), hipErrorInvalidValue);
    REFUSED(hipDeviceGet(&(hipDevice_t){0}, -1));
    REFUSED(hipMalloc(NULL, 16));
    FAILS(hipGetLastError(), hipErrorInvalidValue);
    REFUSED(hipMalloc(NULL, 16));
    REFUSED(hipDeviceGet(&(hipDevice_t){0}, -1));
    FAILS(hipGetLastError(), hipErrorInvalidDevice);
    SUCCEEDS(hipGetLastError());
}

CASE(driver_style_calls_set_the_last_error, "hipGetLastError hipPeekAtLastError", ANYWHERE)
{
    hipDevice_t device = 0;
    REFUSED(hipDeviceGet(&device, -1));
    FAILS(hipPeekAtLastError(), hipErrorInvalidDevice);
    FAILS(hipGetLastError(), hipErrorInvalidDevice);
    SUCCEEDS(hipGetLastError());
}

CASE(last_error_after_a_success_follows_the_abi, "hipGetLastError", ANYWHERE)
{
    bool success_erases = soname_abi() == 5 || soname_abi() == 6;
    REFUSED(hipSetDevice(-1));
    OK(hipSetDevice(0));
    FAILS(hipGetLastError(), success_erases ? hipSuccess : hipErrorInvalidDevice);
    SUCCEEDS(hipGetLastError());
}

CASE(not_ready_is_kept_only_by_old_abis, "hipGetLastError hipStreamQuery", ANYWHERE)
{
    bool kept = soname_abi() == 5 || soname_abi() == 6;
    hipStream_t stream = new_stream(hipStreamDefault);
    gate_shut(stream);
    FAILS(hipStreamQuery(stream), hipErrorNotReady);
    FAILS(hipGetLastError(), kept ? hipErrorNotReady : hipSuccess);
}

static void fail_differently(int index, void *data)
{
    (void)index;
    (void)data;
    SUCCEEDS(hipPeekAtLastError());
    REFUSED(hipMalloc(NULL, 16));
}

CASE(last_error_is_per_thread, "hipGetLastError hipPeekAtLastError", ANYWHERE)
{
    REFUSED(hipSetDevice(-1));
    run_threads(fail_differently, 2, NULL);
    FAILS(hipGetLastError(), hipErrorInvalidDevice);
}

#define CHECK_NAME(error) CHECK_TEXT(hipGetErrorName(error), #error)

CASE(errors_have_their_own_names, "hipGetErrorName", ANYWHERE)
{
    CHECK_NAME(hipSuccess);
    CHECK_NAME(hipErrorInvalidValue);
    CHECK_NAME(hipErrorOutOfMemory);
    CHECK_NAME(hipErrorNotInitialized);
    CHECK_NAME(hipErrorInvalidDevicePointer);
    CHECK_NAME(hipErrorInvalidMemcpyDirection);
    CHECK_NAME(hipErrorNoDevice);
    CHECK_NAME(hipErrorInvalidDevice);
    CHECK_NAME(hipErrorInvalidContext);
    CHECK_NAME(hipErrorNoBinaryForGpu);
    CHECK_NAME(hipErrorInvalidKernelFile);
    CHECK_NAME(hipErrorInvalidHandle);
    CHECK_NAME(hipErrorNotFound);
    CHECK_NAME(hipErrorNotReady);
    CHECK_NAME(hipErrorIllegalAddress);
    CHECK_NAME(hipErrorLaunchOutOfResources);
    CHECK_NAME(hipErrorPeerAccessAlreadyEnabled);
    CHECK_NAME(hipErrorPeerAccessNotEnabled);
    CHECK_NAME(hipErrorHostMemoryAlreadyRegistered);
    CHECK_NAME(hipErrorHostMemoryNotRegistered);
    CHECK_NAME(hipErrorLaunchFailure);
    CHECK_NAME(hipErrorNotSupported);
    CHECK_NAME(hipErrorUnknown);
    CHECK_NAME(hipErrorRuntimeMemory);
    CHECK_NAME(hipErrorRuntimeOther);
    CHECK_TEXT(hipGetErrorName((hipError_t)31415), "hipErrorUnknown");
}

CASE(errors_have_descriptions, "hipGetErrorString", ANYWHERE)
{
    bool names_only = soname_abi() == 5;
    CHECK_TEXT(hipGetErrorString(hipSuccess), names_only ? "hipSuccess" : "no error");
    CHECK_TEXT(hipGetErrorString(hipErrorOutOfMemory), names_only ? "hipErrorOutOfMemory" : "out of memory");
    CHECK_TEXT(hipGetErrorString(hipErrorInvalidValue), names_only ? "hipErrorInvalidValue" : "invalid argument");
    const char *unknown = hipGetErrorString((hipError_t)31415);
    CHECK(unknown && *unknown);
}

CASE(naming_an_error_keeps_the_last_one, "hipGetErrorName hipGetErrorString", ANYWHERE)
{
    REFUSED(hipSetDevice(-1));
    CHECK(hipGetErrorName(hipErrorNotReady) && hipGetErrorString(hipErrorNotReady));
    FAILS(hipGetLastError(), hipErrorInvalidDevice);
}
