#pragma once

#include "ctx/core/observer.h"
#include "ctx/graph/plan.h"

/* Tells observers of one step, and queues it on `track`. work_submit() tells them of a host function. */
COLD hipError_t step_submit_observed(const struct plan *plan, uint32_t index, struct stream *track);
