/*
 * The device's threads. Each in turn serves the queues, under the device's lock, and runs a time slice of a resident
 * workgroup, outside it. One starts with the first queue, and the others when there is work for them. When none has
 * work, one polls and the rest sleep. All these functions need the lock.
 */
#pragma once

#include "gpu/dispatch.h"

bool sched_start(void);
/* Makes the device look at its queues, after a change that no doorbell announces. */
void sched_wake(void);

/* Returns when no slice is running, and none starts until sched_resume(). Lets go of the lock while it waits. */
void sched_pause(void);
void sched_resume(void);

struct sched_counts {
    uint64_t passes;   /* Over the queues. */
    uint64_t progress; /* How often a packet has arrived, started or ended, or a workgroup has ended. */
};

struct sched_counts sched_counts(void);
/* The running dispatches, newest first, and their resident workgroups. The second list is whole only during a pause. */
struct dispatch *sched_first_dispatch(void);
const struct workgroup *sched_first_group(void);

/* Ends the dispatches of queues that have stopped, without completing them. */
void sched_evict_stopped(void);
void sched_forget_all(void);
