/* Tracks for a plan's steps. A chain keeps to one track, and each branch off it gets another while there are any. */
#pragma once

#include "ctx/graph/plan.h"

/* Gives each step its track and its waits. */
hipError_t plan_schedule(struct plan *plan);
