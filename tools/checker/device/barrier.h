/*
 * Barriers that only part of a block reaches. The chip counts waves, so it lets a wave through with some of its lanes,
 * goes on without a wave that has ended, and takes two different barriers for one. Much working code relies on that, by
 * returning early or by giving its waves different jobs. So it is an error where the missing threads take part in the
 * work: they store before or after the barrier, come to a later one, or came to this one in an earlier round. It is one
 * too where the source shows a __syncthreads() in a branch, and a warning otherwise.
 */
#pragma once

#include "checker/device/kernel.h"

/* After sync_arrive(). */
void barrier_arrive(struct block *block, struct wave_state *wave, const struct isa_event *event);
/* Before the first sync_leave() of a meeting. */
void barrier_complete(struct block *block, const struct meeting *meeting);
/* Some lanes write to shared or global memory. */
void barrier_note_store(struct block *block, struct wave_state *wave, uint64_t lanes);
void barrier_end_wave(struct block *block, struct wave_state *wave);
