/* Every function of the host API, as libhip.so exports it. */
#pragma once

/* This comes first, because its macros rename functions that the other headers declare. */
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

/* This comes last, because it takes each twin's type from the function that the other headers declare. */
#include "twins.h"
