/* A signal that kernels add to when they want the host's attention. One thread waits on it. It is never destroyed. */
#pragma once

#include <stdint.h>

#include "hsa_backend/status.h"

/* `*doorbell` is an hsa_signal_t, at 0. */
enum hb_status hb_doorbell_create(uint64_t *doorbell);

/* Sleeps until the value is no longer `seen`, and gives it. */
int64_t hb_doorbell_wait(uint64_t doorbell, int64_t seen);
