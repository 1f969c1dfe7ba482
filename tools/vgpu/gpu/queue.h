/* The list of all queues, and each queue's list of the packets that wait in it. Under the device's lock. */
#pragma once

#include "base/records.h"

/* Gives the queue the lowest free id. */
void queue_enlist(struct queue *queue);
void queue_delist(const struct queue *queue);
/* The others follow through `next`, in the order of their ids. */
struct queue *queue_first(void);
struct queue *queue_from_id(uint32_t id);
void queue_forget_all(void);

/* A host thread is about to sleep on an event, so the work that rule 1 holds back may start. */
void queue_host_sleeps(void);

struct packet *queue_append(struct queue *queue, const void *body, size_t size);
struct packet *queue_pop(struct queue *queue);
void packet_destroy(struct packet *packet);
