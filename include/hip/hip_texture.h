/* The header of 2016 for textures, which hip_runtime.h now has. */
#pragma once

#include "hip_runtime.h"
