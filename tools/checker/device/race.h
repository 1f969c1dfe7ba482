/* Races within one kernel, in shared and in global memory. They are found from the order, whichever access ran first.
 */
#pragma once

#include "checker/device/scan.h"

/* Leaves the visit's stamps, does its part in the order, and gives the first race that it has. */
struct race race_check(struct visit *visit);

/* Looks up what the wave's last poll of global memory has told it. */
void race_finish_poll(struct block *block, struct wave_state *wave);

/* The block's barrier is complete, and the first wave is about to leave it. */
void race_pass_barrier(struct block *block);

/* `memory` is for global memory only. */
void race_report(const struct visit *visit, struct race race, const struct report_memory *memory);
