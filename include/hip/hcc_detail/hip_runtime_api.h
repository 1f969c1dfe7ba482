/* The path of 2016. */
#pragma once

#include "../hip_hcc.h"
#include "../hip_runtime_api.h"
