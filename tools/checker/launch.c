#include "checker/launch.h"

#include <hsa/amd_hsa_queue.h>

/* The packets [first, end) of a queue. */
struct claim {
    struct claim *next;
    uint64_t first;
    uint64_t end;
    struct operation *operation;
};

struct queue {
    struct queue *next;
    const amd_queue_t *shared;
    unsigned users;     /* ROCr hands the one cooperative queue out many times */
    uint64_t open_from; /* the write index when the open call began */
    struct claim *oldest;
    struct claim *newest;
};

static struct queue *queues;
static struct operation *open_operation;
static pthread_cond_t turn_ended = PTHREAD_COND_INITIALIZER;

static struct queue **link_to(uint64_t address)
{
    struct queue **link = &queues;

    while (*link && (uintptr_t)(*link)->shared != address)
        link = &(*link)->next;
    return link;
}

static uint64_t write_index(const struct queue *queue)
{
    return __atomic_load_n(&queue->shared->write_dispatch_id, __ATOMIC_RELAXED);
}

static void drop_claims_before(struct queue *queue, uint64_t index)
{
    while (queue->oldest && queue->oldest->end <= index) {
        struct claim *claim = queue->oldest;
        queue->oldest = claim->next;
        operation_release(claim->operation);
        free(claim);
    }
}

void launch_queue_created(const hsa_queue_t *created)
{
    struct queue **link = link_to((uintptr_t)created);

    if (!*link) {
        *link = new_zeroed(1, sizeof(**link));
        (*link)->shared = (const amd_queue_t *)created;
        (*link)->open_from = write_index(*link);
    }
    (*link)->users++;
}

void launch_queue_destroyed(const hsa_queue_t *destroyed)
{
    struct queue **link = link_to((uintptr_t)destroyed);
    struct queue *queue = *link;

    if (!queue || --queue->users > 0)
        return;
    drop_claims_before(queue, UINT64_MAX);
    *link = queue->next;
    free(queue);
}

void launch_wait_for_turn(void)
{
    while (open_operation)
        pthread_cond_wait(&turn_ended, &checker_mutex);
}

void launch_open(struct operation *operation)
{
    open_operation = operation;
    for (struct queue *queue = queues; queue; queue = queue->next)
        queue->open_from = write_index(queue);
}

static void end_turn(void)
{
    open_operation = NULL;
    pthread_cond_signal(&turn_ended);
}

void launch_close(const struct operation *operation)
{
    if (open_operation != operation)
        return;

    for (struct queue *queue = queues; queue; queue = queue->next) {
        uint64_t end = write_index(queue);
        if (end == queue->open_from)
            continue;

        struct claim *claim = new_zeroed(1, sizeof(*claim));
        *claim = (struct claim){.first = queue->open_from, .end = end, .operation = open_operation};
        open_operation->references++;
        *(queue->oldest ? &queue->newest->next : &queue->oldest) = claim;
        queue->newest = claim;
    }
    end_turn();
}

struct operation *launch_claim(uint64_t queue_address, uint64_t packet_index)
{
    struct queue *queue = *link_to(queue_address);
    struct operation *operation = NULL;
    if (!queue)
        return NULL;

    drop_claims_before(queue, packet_index);
    if (queue->oldest && queue->oldest->first <= packet_index) {
        operation = queue->oldest->operation;
    } else if (open_operation && queue->open_from <= packet_index) {
        operation = open_operation;
        /* Its one kernel is found. The call may go on to wait for it, and the kernel for another thread's launch. */
        if (!operation->is_graph)
            end_turn();
    }
    if (operation)
        operation->references++;
    return operation;
}
