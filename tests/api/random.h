/* Seeded random work over many streams, for any case that wants to run it in its own way (under capture, say). */
#pragma once

#include "suite.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Lives until the case ends. */
struct random_work;

/* Plans kernels, copies and fills over a few buffers, in device and pinned memory. The plan depends on the seed alone.
 */
struct random_work *random_work_plan(uint32_t seed, int operations);

/* Changes what its kernels add and its fills write, and leaves its shape. */
void random_work_change_values(struct random_work *work, uint32_t seed);

/*
 * Submits the plan to the streams, with an event wherever two operations touch one buffer and one of them writes.
 * The others first wait for streams[0], and it waits for them at the end. Nothing here waits on the host.
 */
void random_work_submit(struct random_work *work, const hipStream_t *streams, int stream_count);

/* Does the plan once more, in order, on the CPU's copy of the buffers, and compares. Call it after each run has ended.
 */
void random_work_check(struct random_work *work);

#ifdef __cplusplus
}
#endif
