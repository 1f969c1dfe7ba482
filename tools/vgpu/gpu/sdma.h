/* The SDMA engines: copies and fills that run in ring order, outside the L2. Under the device's lock. */
#pragma once

#include "base/records.h"

/* The first reads new packets from the ring, and the second runs them. Each returns whether it did anything. */
bool sdma_look_ahead(struct queue *queue);
bool sdma_advance(struct queue *queue);
const char *sdma_packet_type(const struct packet *packet);
/* The word that a packet waits for, or 0 if it is no wait. */
uint64_t sdma_polled_address(const struct packet *packet);
