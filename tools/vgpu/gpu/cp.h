/* The command processor: takes AQL packets from a ring in order, and completes them. Under the device's lock. */
#pragma once

#include "gpu/dispatch.h"

/* Takes over a dispatch that has been launched, runs it, and then calls cp_finish_dispatch(). */
typedef void dispatch_starter(struct dispatch *dispatch);

/* Needs a paused scheduler. */
void cp_set_up(struct queue *queue);
/*
 * The first reads new packets from the ring, and the second launches those that may start. Each returns whether it did
 * anything.
 */
bool cp_look_ahead(struct queue *queue);
bool cp_advance(struct queue *queue, uint64_t elapsed, dispatch_starter *start);
/* The last workgroup of the dispatch has ended. Takes the packet back from the scheduler. */
void cp_finish_dispatch(struct packet *packet);

const char *cp_packet_type(const struct packet *packet);
void cp_forget_counts(void);
