/* A name that programs include. All of it is part of the kernel language. */
#pragma once

#include "hip_runtime.h"
