/* Every function of the host API, as libhip.so exports it. */
#pragma once

#include "context.h"
#include "copy.h"
#include "device.h"
#include "error.h"
#include "event.h"
#include "launch.h"
#include "memory.h"
#include "module.h"
#include "stream.h"
