/* Programs include this header by name. What AMD declares in it is part of the host API here. */
#pragma once

#include "hip_runtime_api.h"
