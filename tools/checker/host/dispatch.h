/* Ties a kernel that the device starts to its operation, by the place of its packet in a hardware queue. */
#pragma once

#include "checker/host/allocation.h"
#include "checker/host/order.h"

/* The packets [index, index + count) of a queue are this operation's. The GPU has not started them. */
void dispatch_claim(uint64_t queue_address, uint64_t index, uint64_t count, struct operation *operation);

/*
 * A kernel starts. `kernel` is its interned name, or NULL for one of the runtime's own, whose accesses are not to be
 * checked. Gives a reference to its operation, or NULL if there is none to follow.
 */
struct operation *dispatch_begin(uint64_t queue_address, uint64_t index, const char *kernel);
/* The operation of a running kernel, or NULL once a later packet of its queue has started. It gives no reference. */
const struct operation *dispatch_find(uint64_t queue_address, uint64_t index);
/* Takes over the reference. `operation` may be NULL. */
void dispatch_end(struct operation *operation);
/* A copy engine has done a packet. It takes the lock itself. */
void dispatch_end_copy(void);

/* A kernel has come to an allocation, at `address`. Once for each allocation is enough. */
void dispatch_uses(struct operation *operation, const struct location *location, uint64_t address);
