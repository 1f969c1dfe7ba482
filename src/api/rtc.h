/* The system's hiprtc, which is loaded at the first call of a hiprtc function and stays loaded. */
#pragma once

#include "hip/hiprtc.h"
#include "util/macros.h"

#define RTC_MISSING "hiprtc is not installed"

/* A function of hiprtc, or NULL with a message. The first call chooses the library, and prefers that of HIP `abi`. */
CORE_EXPORT void *rtc_function(int abi, const char *name);
