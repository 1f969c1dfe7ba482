/* Every type, flag and enumerator of the host API. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "../hip_common.h"
#include "types/array.h"
#include "types/attributes.h"
#include "types/copy.h"
#include "types/copy_batch.h"
#include "types/device.h"
#include "types/dim3.h"
#include "types/error.h"
#include "types/external.h"
#include "types/graph.h"
#include "types/handles.h"
#include "types/jit.h"
#include "types/launch.h"
#include "types/launch_attributes.h"
#include "types/memory.h"
#include "types/pool.h"
#include "types/stream.h"
#include "types/texture.h"
