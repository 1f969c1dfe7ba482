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

/* Ends the dispatches of queues that have stopped, without completing them. */
void sched_evict_stopped(void);
void sched_forget_all(void);
