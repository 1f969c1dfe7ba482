#include "ctx/core/error.h"
#include "api/entry.h"
#include "api/shims.h"

#define ERROR(code, text) {code, #code, text}

/* Programs search some of these texts, such as "out of memory", so the customary terms stay. */
static const struct error_words {
    hipError_t code;
    const char *name;
    const char *text;
} errors[] = {
    ERROR(hipSuccess, "no error"),
    ERROR(hipErrorInvalidValue, "invalid argument"),
    ERROR(hipErrorOutOfMemory, "out of memory"),
    ERROR(hipErrorNotInitialized, "initialization error"),
    ERROR(hipErrorDeinitialized, "driver shutting down"),
    ERROR(hipErrorProfilerDisabled, "profiling is switched off"),
    ERROR(hipErrorProfilerNotInitialized, "profiler is not initialized"),
    ERROR(hipErrorProfilerAlreadyStarted, "profiler already started"),
    ERROR(hipErrorProfilerAlreadyStopped, "profiler already stopped"),
    ERROR(hipErrorInvalidConfiguration, "invalid configuration argument"),
    ERROR(hipErrorInvalidPitchValue, "invalid pitch argument"),
    ERROR(hipErrorInvalidSymbol, "invalid device symbol"),
    ERROR(hipErrorInvalidDevicePointer, "invalid device pointer"),
    ERROR(hipErrorInvalidMemcpyDirection, "invalid direction of copy"),
    ERROR(hipErrorInsufficientDriver, "the driver is too old for this runtime"),
    ERROR(hipErrorMissingConfiguration, "launch without a configuration"),
    ERROR(hipErrorPriorLaunchFailure, "an earlier launch failed"),
    ERROR(hipErrorInvalidDeviceFunction, "invalid device function"),
    ERROR(hipErrorNoDevice, "no GPU was found"),
    ERROR(hipErrorInvalidDevice, "invalid device ordinal"),
    ERROR(hipErrorInvalidImage, "invalid code object"),
    ERROR(hipErrorInvalidContext, "invalid device context"),
    ERROR(hipErrorContextAlreadyCurrent, "the context is current already"),
    ERROR(hipErrorMapFailed, "mapping failed"),
    ERROR(hipErrorUnmapFailed, "unmapping failed"),
    ERROR(hipErrorArrayIsMapped, "array is mapped"),
    ERROR(hipErrorAlreadyMapped, "resource already mapped"),
    ERROR(hipErrorNoBinaryForGpu, "the program has no code for this GPU"),
    ERROR(hipErrorAlreadyAcquired, "resource already acquired"),
    ERROR(hipErrorNotMapped, "resource not mapped"),
    ERROR(hipErrorNotMappedAsArray, "resource not mapped as array"),
    ERROR(hipErrorNotMappedAsPointer, "resource not mapped as pointer"),
    ERROR(hipErrorECCNotCorrectable, "a memory error that ECC cannot correct"),
    ERROR(hipErrorUnsupportedLimit, "the device has no such limit"),
    ERROR(hipErrorContextAlreadyInUse, "another thread holds the device exclusively"),
    ERROR(hipErrorPeerAccessUnsupported, "these devices cannot access each other's memory"),
    ERROR(hipErrorInvalidKernelFile, "invalid kernel file"),
    ERROR(hipErrorInvalidGraphicsContext, "invalid graphics context"),
    ERROR(hipErrorInvalidSource, "invalid kernel source"),
    ERROR(hipErrorFileNotFound, "file not found"),
    ERROR(hipErrorSharedObjectSymbolNotFound, "shared object symbol not found"),
    ERROR(hipErrorSharedObjectInitFailed, "shared object initialization failed"),
    ERROR(hipErrorOperatingSystem, "a call to the operating system failed"),
    ERROR(hipErrorInvalidHandle, "invalid resource handle"),
    ERROR(hipErrorIllegalState, "not allowed in the present state"),
    ERROR(hipErrorNotFound, "named symbol not found"),
    ERROR(hipErrorNotReady, "device not ready"),
    ERROR(hipErrorIllegalAddress, "illegal memory access on the GPU"),
    ERROR(hipErrorLaunchOutOfResources, "the launch needs more resources than the device has"),
    ERROR(hipErrorLaunchTimeOut, "the kernel ran out of time"),
    ERROR(hipErrorPeerAccessAlreadyEnabled, "peer access is enabled already"),
    ERROR(hipErrorPeerAccessNotEnabled, "peer access is not enabled"),
    ERROR(hipErrorSetOnActiveProcess, "cannot be set while the device is in use"),
    ERROR(hipErrorContextIsDestroyed, "context is destroyed"),
    ERROR(hipErrorAssert, "device-side assert triggered"),
    ERROR(hipErrorHostMemoryAlreadyRegistered, "the range overlaps memory that is registered already"),
    ERROR(hipErrorHostMemoryNotRegistered, "the memory is not registered"),
    ERROR(hipErrorLaunchFailure, "unspecified launch failure"),
    ERROR(hipErrorCooperativeLaunchTooLarge, "the cooperative grid does not fit on the device at once"),
    ERROR(hipErrorNotSupported, "operation not supported"),
    ERROR(hipErrorStreamCaptureUnsupported, "not allowed during stream capture"),
    ERROR(hipErrorStreamCaptureInvalidated, "an earlier error invalidated the capture"),
    ERROR(hipErrorStreamCaptureMerge, "that would merge two captures"),
    ERROR(hipErrorStreamCaptureUnmatched, "the capture began on another stream"),
    ERROR(hipErrorStreamCaptureUnjoined, "a stream that joined the capture was not joined back"),
    ERROR(hipErrorStreamCaptureIsolation, "that would make captured work depend on work outside the capture"),
    ERROR(hipErrorStreamCaptureImplicit, "that would make the null stream depend on a capturing stream"),
    ERROR(hipErrorCapturedEvent, "the event was last recorded in a capture"),
    ERROR(hipErrorStreamCaptureWrongThread, "the capture must end on the thread that began it"),
    ERROR(hipErrorGraphExecUpdateFailure, "the graph differs too much to update the executable graph"),
    ERROR(hipErrorInvalidChannelDescriptor, "invalid channel descriptor"),
    ERROR(hipErrorInvalidTexture, "invalid texture"),
    ERROR(hipErrorInvalidResourceType, "invalid kind of device resource"),
    ERROR(hipErrorInvalidResourceConfiguration, "invalid configuration of device resources"),
    ERROR(hipErrorStreamDetached, "the stream's context was destroyed"),
    ERROR(hipErrorUnknown, "unknown error"),
    ERROR(hipErrorRuntimeMemory, "a memory call to the HSA runtime failed"),
    ERROR(hipErrorRuntimeOther, "a call to the HSA runtime failed"),
    ERROR(hipErrorInvalidClusterSize, "invalid cluster size"),
    ERROR(hipErrorTbd, "unknown error"),
    ERROR(hipErrorMemoryFree, "freeing memory failed"),
    ERROR(hipErrorOutOfResources, "out of resources"),
};

/* An unknown code gets the words of hipErrorUnknown. */
static const struct error_words *find_words(hipError_t code)
{
    for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
        if (errors[i].code == code)
            return &errors[i];
    return find_words(hipErrorUnknown);
}

const char *api_hipGetErrorName(hipError_t error)
{
    return find_words(error)->name;
}

const char *api_hipGetErrorString(hipError_t error)
{
    return find_words(error)->text;
}

hipError_t api_hipDrvGetErrorName(hipError_t error, const char **name)
{
    if (!name)
        return error_null(name);
    *name = find_words(error)->code == error ? api_hipGetErrorName(error) : NULL;
    return *name ? hipSuccess : hipErrorInvalidValue;
}

hipError_t api_hipDrvGetErrorString(hipError_t error, const char **text)
{
    if (!text)
        return error_null(text);
    *text = find_words(error)->code == error ? api_hipGetErrorString(error) : NULL;
    return *text ? hipSuccess : hipErrorInvalidValue;
}

hipError_t api_hipPeekAtLastError(void)
{
    return entry_errors.last_failure;
}

hipError_t api_hipGetLastError(void)
{
    hipError_t error = entry_errors.last_failure;

    entry_errors.last_result = entry_errors.last_failure = hipSuccess;
    return error;
}

hipError_t api_hipExtGetLastError(void)
{
    hipError_t error = entry_errors.last_result;

    entry_errors.last_result = hipSuccess;
    return error;
}
