/* The path of 2016. */
#pragma once

#include "../api/host_defines.h"
