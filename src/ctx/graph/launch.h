/* Launching an executable graph. */
#pragma once

#include "ctx/graph/exec.h"

hipError_t graph_exec_launch(struct graph_exec *exec, struct stream *stream);

/* Gets the streams, kernels and memory that a launch on `stream` would. */
hipError_t graph_exec_prepare(struct graph_exec *exec, struct stream *stream);
