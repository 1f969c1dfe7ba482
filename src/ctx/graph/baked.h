/*
 * The kernels of a plan as the GPU takes them: an array of packets, and one image of all their arguments. A launch
 * copies only the packets while the GPU has a copy of the image that is up to date. Otherwise, as in the first launch
 * or right after a change of a graph that is still running, the arguments go through the queue's ring.
 *
 * It belongs to the launch that is being queued, and between launches to the holder of the executable graph's lock.
 */
#pragma once

#include "ctx/graph/plan.h"

/* Makes `plan->baked`, or brings it up to date. */
hipError_t baked_prepare(struct plan *plan);
/* Accepts NULL. The GPU may still be reading the arguments. */
void baked_destroy(struct baked *baked);

/* Follows each change of a step's work, or of its being disabled. */
void baked_note_change(struct plan *plan, uint32_t step);

/* Comes before a launch's first step, and gives the GPU its copy of the arguments where that pays. */
void baked_begin_launch(const struct plan *plan, bool repeated);
/* `done`, which may be NULL, stands for the launch. */
void baked_end_launch(struct baked *baked, struct hb_signal *done);

/*
 * Queues the step `*next` and the kernels that are chained to it, as far as they fit, and moves `*next` past them. If
 * the plan ends with them and `done` is not NULL, it may also set that, as stream_mark() would.
 */
hipError_t baked_submit(const struct plan *plan, struct stream *stream, uint32_t *next, struct hb_signal **done);
