/* Programs include this header by name. What AMD declares in it is part of the kernel language here. */
#pragma once

#include "hip_runtime.h"
