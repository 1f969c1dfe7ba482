/* A kernel's accesses to device and host memory: their bounds, and the way to each of the other checks. */
#pragma once

#include "checker/device/kernel.h"

void global_access(struct visit *visit);
/* Takes in what the wave's last poll has told it. Called before anything else that the wave does. */
void global_finish_poll(struct block *block, struct wave_state *wave, const struct isa_host *host);
/* These two need the checker's lock. */
bool global_has_used(const struct kernel *kernel, const struct allocation *allocation);
void global_end_kernel(struct kernel *kernel);
