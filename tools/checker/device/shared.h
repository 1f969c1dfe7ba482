/* A kernel's accesses to its blocks' shared memory, which the chip calls LDS. */
#pragma once

#include "checker/device/kernel.h"

/* Nothing in it is written or stamped afterwards. */
void shared_begin_block(struct block *block);
void shared_access(struct visit *visit);
