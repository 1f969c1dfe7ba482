/* The checks of a single AQL packet: rules 2, 4, 6, 11 and 14. Under the device's lock. */
#pragma once

#include "base/records.h"

/* What a free slot holds after its header. The value is no valid size, address or handle. */
#define SLOT_POISON 0xdead510fU

void lint_first_sight(struct packet *packet);
/* `slot` is where the packet lies in the ring. */
void lint_launch(const struct packet *packet, const union aql_packet *slot);
void lint_completion(const struct packet *packet);
