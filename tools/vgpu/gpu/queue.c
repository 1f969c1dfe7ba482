#include "gpu/queue.h"

#include "base/rules.h"
#include "gpu/doorbell.h"
#include "gpu/signals.h"

#include <stdlib.h>
#include <string.h>

#define STARVATION_NANOSECONDS (5 * NANOSECONDS_PER_MILLISECOND)

/* In order of id. */
static struct queue *queues;

struct queue *queue_first(void)
{
    return queues;
}

struct queue *queue_from_id(uint32_t id)
{
    struct queue *queue = queues;
    while (queue && queue->id != id)
        queue = queue->next;
    return queue;
}

/*
 * Rules 1 and 8: delays the first packet of an idle queue. The packets that arrive meanwhile start together with it,
 * which lets rule 7 reorder them.
 */
static void hold_back(struct queue *queue)
{
    bool late = rule_is_strict(RULE_RUN_LATE) && vgpu.settings.runs_late;
    uint64_t delay = late ? NANOSECONDS_PER_MILLISECOND + random_below(NANOSECONDS_PER_MILLISECOND) : 0;

    queue->starved = rule_is_strict(RULE_INDEPENDENT_QUEUES) && random_below(8) == 0;
    delay += queue->starved ? STARVATION_NANOSECONDS : 0;
    queue->held_until = delay ? now_nanoseconds() + delay : 0;
}

void queue_host_sleeps(void)
{
    bool released = false;
    for (struct queue *queue = queues; queue; queue = queue->next) {
        if (queue->first && queue->held_until && !queue->starved) {
            queue->held_until = 0;
            released = true;
        }
    }
    if (released)
        doorbell_end_sleep();
}

struct packet *queue_append(struct queue *queue, const void *body, size_t size)
{
    struct packet *packet = allocate(sizeof(*packet));
    packet->queue = queue;
    packet->index = queue->seen;
    memcpy(&packet->body, body, size);
    if (!queue->first)
        hold_back(queue);
    *(queue->first ? &queue->last->next : &queue->first) = packet;
    queue->last = packet;
    return packet;
}

struct packet *queue_pop(struct queue *queue)
{
    struct packet *packet = queue->first;
    queue->first = packet->next;
    return packet;
}

void packet_destroy(struct packet *packet)
{
    for (size_t i = 0; i < AQL_DEPENDENCIES; i++)
        dependency_end(&packet->dependencies[i]);
    free(packet);
}

void queue_enlist(struct queue *queue)
{
    struct queue **link = &queues;
    for (; *link && (*link)->id == queue->id; link = &(*link)->next)
        queue->id++;
    queue->next = *link;
    *link = queue;
}

void queue_delist(const struct queue *queue)
{
    struct queue **link = &queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
}

void queue_forget_all(void)
{
    queues = NULL;
}
