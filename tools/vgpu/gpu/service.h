/* One pass over all the queues, which gives each to its engine: a command processor or SDMA. Under the device's lock.
 */
#pragma once

#include "gpu/cp.h"

struct queue_survey {
    bool progressed;
    bool has_work; /* Some packet is reserved, waiting or running. */
};

bool service_has_work(const struct queue *queue);
/* Starts what can start in each queue. `elapsed` is the time since the last call, in nanoseconds. */
struct queue_survey service_all_queues(uint64_t now, uint64_t elapsed, dispatch_starter *start);
/* Ends the process with the packet at the head of each ring, when the watchdog has seen no progress (rule 17). */
void service_report_deadlock(void);
