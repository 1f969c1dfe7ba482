/*
 * The HIP host API, for C11 and C++. The topics are in api/, and their types in api/types/.
 *
 * What holds for every function, unless its comment says otherwise:
 * - It may be called from any thread, and does not wait for the GPU.
 * - The first call starts the runtime, and gives hipErrorNoDevice when there is no GPU.
 * - A null output pointer, an unknown flag or an enumerator out of range gives hipErrorInvalidValue, and a device
 * number out of range hipErrorInvalidDevice. A destroyed stream gives hipErrorContextIsDestroyed, and any other handle
 * that is not alive hipErrorInvalidHandle.
 * - A function that waits also reports a fault of earlier work, such as hipErrorIllegalAddress.
 */
#pragma once

#include "hip_common.h"
#include "hip_version.h"

#ifdef __HIP_PLATFORM_NVIDIA__
#include "nvidia/runtime_api.h"
#else
#include "api/functions.h"

/* AMD's header brings these in too, and programs have come to rely on that. */
#include "device/features.h"
#include "hip_vector_types.h"
#include <limits.h>
#include <stdlib.h>
#ifdef __cplusplus
#include <array>
#include <climits>
#include <cstdint>
#include <cstdlib>
#include <utility>
#endif
#endif

#ifdef __cplusplus
#include "api/overloads.h"
#define HIP_SYMBOL(variable) variable
#else
#define HIP_SYMBOL(variable) (&(variable))
#endif

#include "api/spellings_2016.h"
#include "api/spellings_6.h"
