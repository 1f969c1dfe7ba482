/* A kernel's accesses to its blocks' shared memory, which the chip calls LDS. */
#pragma once

#include "checker/device/kernel.h"

/* Nothing in it is written or stamped afterwards. */
void shared_begin_block(struct block *block);
/*
 * Does all for the commonest access: a whole wave loads data that was written before the last barrier. For any other
 * it gives false, and has changed nothing.
 */
bool shared_load_settled(struct block *block, struct wave_state *wave, const struct isa_access *access);
void shared_access(struct visit *visit);
