/*
 * Ties a kernel that the device starts to the call that launched it. Launch calls take turns, and the packets that
 * appear in any queue during a turn are that call's. Nothing waits for a kernel, so kernels still overlap as they
 * would.
 */
#pragma once

#include <hsa/hsa.h>

#include "checker/order.h"

void launch_queue_created(const hsa_queue_t *created);
void launch_queue_destroyed(const hsa_queue_t *destroyed);

/* May give up the lock while it waits. */
void launch_wait_for_turn(void);
void launch_open(struct operation *operation);
void launch_close(const struct operation *operation);

/* A new reference to the operation that a packet belongs to, or NULL. */
struct operation *launch_claim(uint64_t queue_address, uint64_t packet_index);
