/*
 * Grids whose blocks wait for each other. They run on the one cooperative queue of their GPU, one after another, with
 * the launching stream waiting before and after.
 */
#pragma once

#include "ctx/launch/launch.h"

/* Launches one grid on each of `count` different devices; the grids can wait for each other too. */
hipError_t cooperative_launch(struct stream *const *streams, const struct launch *launches, unsigned count);

/* Refuses what launch_check() does, and a grid whose blocks are not all resident at once. */
hipError_t cooperative_check(const struct launch *launch);
