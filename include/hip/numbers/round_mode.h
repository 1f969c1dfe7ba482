/* The rounding that a conversion to 6 or 4 bits, or to E8M0, takes. */
#pragma once

#include "../hip_common.h"

#ifdef __HIP_PLATFORM_NVIDIA__
#include <device_types.h>

#define hipRoundMode cudaRoundMode
#define hipRoundNearest cudaRoundNearest
#define hipRoundZero cudaRoundZero
#define hipRoundPosInf cudaRoundPosInf
#define hipRoundMinInf cudaRoundMinInf
#else
enum hipRoundMode {
    hipRoundNearest = 0,
    hipRoundZero = 1,
    hipRoundPosInf = 2,
    hipRoundMinInf = 3,
};
#endif
