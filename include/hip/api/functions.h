/* Every function of the host API, as libhip.so exports it. */
#pragma once

/* First, because it renames what follows. */
#include "per_thread.h"

#include "array.h"
#include "capture.h"
#include "context.h"
#include "copy.h"
#include "device.h"
#include "error.h"
#include "event.h"
#include "external.h"
#include "graph.h"
#include "graph_exec.h"
#include "graph_nodes.h"
#include "launch.h"
#include "library.h"
#include "managed.h"
#include "memory.h"
#include "module.h"
#include "pool.h"
#include "stream.h"
#include "texture.h"
#include "virtual_memory.h"

/* Last, because it takes its types from the others. */
#include "twins.h"
