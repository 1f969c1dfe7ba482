/* The path that programs of 2016 include. */
#pragma once

#include "../hip_runtime_api.h"
