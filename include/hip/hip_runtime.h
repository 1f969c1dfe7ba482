/*
 * The host API and the kernel language. The language's topics are in device/.
 * A compiler that is not compiling kernels gets the host API and the vector types only.
 */
#pragma once

#include "device/prelude.h"

#include "hip_runtime_api.h"
#include "hip_vector_types.h"
#include "library_types.h"

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/*
 * AMD's header includes these standard headers, and programs have come to rely on that. It also includes <complex> and
 * <functional>, which would make this one the slower to parse.
 */
#if defined(__cplusplus) && defined(__HIP_PLATFORM_AMD__)
#include <array>
#include <cmath>
#include <limits>
#include <string>
#include <thread>
#include <tuple>
#include <vector>
#endif

#include "device/features.h"

#if defined(__HIP_PLATFORM_NVIDIA__) && defined(__CUDACC__)
#include "device/launch.h"
#include "device/nvidia.h"
#elif defined(__HIP_PLATFORM_AMD__) && defined(__HIP__)
#include "device/amd_instructions.h"
#include "device/atomics.h"
#include "device/bits.h"
#include "device/float_atomics.h"
#include "device/heap.h"
#include "device/indices.h"
#include "device/launch.h"
#include "device/math.h"
#include "device/memory.h"
#include "device/print.h"
#include "device/rounding.h"
#include "device/surface.h"
#include "device/sync.h"
#include "device/texture.h"
#include "device/warp.h"
#include "device/warp_collectives.h"
#endif
