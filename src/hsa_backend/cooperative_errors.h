/*
 * ROCr makes the cooperative queue itself and ignores the error handler that it is given, so a trap there would abort
 * the process. It has no call that changes a queue's handler, and no other queue gets the hardware's grid barrier.
 */
#pragma once

#include "hsa_backend/queue.h"

/*
 * Gives the cooperative queue the handler that `ordinary` has, by writing it into ROCr's own record of the queue.
 * Changes nothing unless both records look as expected; a profiler's stand-ins do not.
 */
void hb_cooperative_errors_listen(struct hb_queue *cooperative, const struct hb_queue *ordinary);
