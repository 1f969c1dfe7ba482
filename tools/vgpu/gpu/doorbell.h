/*
 * Doorbells, and the idle device's sleep. Ringing is a plain store, so the device has to poll; to stop polling, it
 * write-protects the doorbells with userfaultfd and sleeps until the next store faults. Under the device's lock.
 */
#pragma once

#include "base/records.h"

#define SLEEP_UNTIL_WOKEN UINT64_MAX

bool doorbell_set_up(struct gpu *gpu);
/* Returns the mmap offset of the queue's doorbell. */
uint64_t doorbell_assign(const struct queue *queue);
/* The host has mapped the GPU's doorbells here. */
void doorbell_watch(const struct gpu *gpu, void *address, size_t size);
/* Gives the value that the queue's doorbell was last rung with. False when it has not been rung since the last call. */
bool doorbell_take(const struct queue *queue, uint64_t *value);

/*
 * Write-protects the doorbells. False where the system does not allow that. A thread that rings an armed doorbell waits
 * until doorbell_disarm().
 */
bool doorbell_arm(void);
void doorbell_disarm(void);
/* Sleeps without the device's lock, for that long or until woken. True when a store to an armed doorbell woke it. */
bool doorbell_sleep(uint64_t nanoseconds);
void doorbell_end_sleep(void);
void doorbell_forget_all(void);
