/* A name that programs include. All of it is part of the host API. */
#pragma once

#include "hip_runtime_api.h"
