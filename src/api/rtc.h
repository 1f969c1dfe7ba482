/* The system's hiprtc, which is loaded at the first call of a hiprtc function and stays loaded. */
#pragma once

#include "hip/hiprtc.h"
#include "util/macros.h"

#define RTC_MISSING "hiprtc is not installed"

/* For callers in the core, which cannot tell through which library they were reached. */
#define RTC_ABI_OF_PROGRAM 0

/* A function of that library, preferring the release of this ABI. NULL, with a message, if there is none. */
CORE_EXPORT void *rtc_function(int abi, const char *name);
