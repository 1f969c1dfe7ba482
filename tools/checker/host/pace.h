/*
 * Holds host threads back, in two ways that change only the timing of a program. Neither needs the lock, and each gives
 * up after a time, so that no thread is kept from one that it waits for.
 */
#pragma once

#include "checker/base.h"

/*
 * Calls take their places in the order one at a time, and one that queues a kernel keeps its turn until it has done so.
 * The runtime then has them in the same order as the checker. Ending a turn that the thread does not have does nothing.
 */
void turn_begin(void);
void turn_end(void);

/*
 * Threads order themselves by locks and atomics that the checker cannot see, so what one has learned counts for all.
 * But it can have told nobody while it is still in the call. So it stays there for as long as other threads are about
 * to act, and their work is judged without its news. That is done once for each `place` in each thread.
 *
 * With `waiters_count` false, it does not stay for a thread that is itself waiting in the runtime.
 */
void delay_news(uint64_t place, bool waiters_count);
