/*
 * A kernel's races with other operations: the kernels and copies of other streams, and the host. The host's side keeps
 * their order. Here a kernel learns of more order through memory, as a whole: once one of its waves has read a flag or
 * taken a lock that another operation wrote, it comes after that operation.
 */
#pragma once

#include "checker/device/kernel.h"

/* Records a visit that lies within the window's allocation, and reports its races. */
void foreign_check(struct visit *visit, const struct window *window);
/* For a visit of memory that is the runtime's, where a barrier of several GPUs has its counter. */
void foreign_note_runtime_memory(const struct visit *visit);

/* The wave has read [address, address + size), in that window, with that action. */
void foreign_acquire(struct block *block, struct wave_state *wave, const struct window *window, enum action action,
                     uint64_t address, uint64_t size);
/* The wave passes a fence. */
void foreign_fence(struct block *block, struct wave_state *wave);
