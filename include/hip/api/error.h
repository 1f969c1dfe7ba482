/* Errors, versions and tracing. Nothing here starts the runtime or needs a GPU. */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* The calling thread's latest failure, which is then forgotten. hipErrorNotReady does not count as one. */
hipError_t hipGetLastError(void);

/* The same, without forgetting it. */
hipError_t hipPeekAtLastError(void);

/* The result of the calling thread's latest call, so a success hides an earlier failure. It is then forgotten. */
hipError_t hipExtGetLastError(void);

/* The enumerator's name, or "hipErrorUnknown". The string is static. */
const char *hipGetErrorName(hipError_t error);

/* A few words on the error, or "unknown error". The string is static. */
const char *hipGetErrorString(hipError_t error);

/* As hipGetErrorName() and hipGetErrorString(), but hipErrorInvalidValue for a number that is no error code. */
hipError_t hipDrvGetErrorName(hipError_t error, const char **name);
hipError_t hipDrvGetErrorString(hipError_t error, const char **text);

/* The release of HIP that this library stands for, in the form of HIP_VERSION. Both functions give the same. */
hipError_t hipDriverGetVersion(int *version);
hipError_t hipRuntimeGetVersion(int *version);

/* Finds an API function by name, as it was in HIP `version` (600 is 6.0). `status` may be NULL. hipErrorInvalidValue if
 * there is none. */
hipError_t hipGetProcAddress(const char *name, void **function, int version, uint64_t flags,
                             hipDriverProcAddressQueryResult *status);

/* Resume and pause, for all threads, the tracing that HIP_TRACE_API asks for. Without it they change nothing. */
hipError_t hipProfilerStart(void);
hipError_t hipProfilerStop(void);

/* The name of the function that AMD's tracing tools know by this number, or "unknown". */
const char *hipApiName(uint32_t id);

/* As hipGetProcAddress(), for the newest version. */
hipError_t hipGetDriverEntryPoint(const char *name, void **function, unsigned long long flags,
                                  hipDriverEntryPointQueryResult *status LIBHIP_DEFAULT(nullptr));

/* Keeps the values of AMD_LOG_LEVEL, AMD_LOG_LEVEL_SIZE and AMD_LOG_MASK that hipExtEnableLogging() will put in force.
 */
hipError_t hipExtSetLoggingParams(size_t level, size_t megabytes, size_t mask);
hipError_t hipExtEnableLogging(void);
hipError_t hipExtDisableLogging(void);

LIBHIP_END_DECLS
