#include "checker/host/dispatch.h"

#include "checker/host/host_access.h"
#include "checker/host/watch.h"

/* The packets [first, end) of a queue. */
struct claim {
    struct claim *next;
    uint64_t first;
    uint64_t end;
    struct operation *operation;
};

/* A runtime keeps few queues, so they stay here for good. */
struct queue {
    struct queue *next;
    uint64_t address;
    struct claim *oldest;
    struct claim *newest;
};

static struct queue *queues;

static struct queue *queue_at(uint64_t address)
{
    struct queue **link = &queues;

    while (*link && (*link)->address != address)
        link = &(*link)->next;

    /* The latest goes first, which keeps the queues that have been destroyed out of the way. */
    struct queue *queue = *link ? *link : new_zeroed(1, sizeof(*queue));
    *link = queue->next;
    queue->address = address;
    queue->next = queues;
    return queues = queue;
}

static void drop_oldest(struct queue *queue)
{
    struct claim *claim = queue->oldest;

    queue->oldest = claim->next;
    operation_release(claim->operation);
    free(claim);
}

void dispatch_claim(uint64_t queue_address, uint64_t index, uint64_t count, struct operation *operation)
{
    struct queue *queue = queue_at(queue_address);
    struct claim *claim = new_zeroed(1, sizeof(*claim));

    /* An index that goes back is of a new queue at the address of an old one. */
    while (queue->oldest && index < queue->newest->end)
        drop_oldest(queue);
    *claim = (struct claim){.first = index, .end = index + count, .operation = operation_hold(operation)};
    *(queue->oldest ? &queue->newest->next : &queue->oldest) = claim;
    queue->newest = claim;
}

struct operation *dispatch_begin(uint64_t queue_address, uint64_t index, const char *kernel)
{
    struct queue *queue = queue_at(queue_address);

    while (queue->oldest && queue->oldest->end <= index)
        drop_oldest(queue);
    struct operation *operation = queue->oldest && queue->oldest->first <= index ? queue->oldest->operation : NULL;

    if (kernel && (!operation || operation->work == WORK_OTHER)) {
        report_limit("a kernel was launched in a way that is not followed, so its races with other work are not found");
        return NULL;
    }
    /* A launch may also run kernels of the runtime, such as those that set a module up. */
    if (!operation || (!kernel && operation->work != WORK_OTHER))
        return NULL;

    if (operation->work == WORK_KERNEL)
        operation->label.kernel = kernel;
    if (kernel || operation->ending == ENDS_WHEN_TOLD)
        operation_start(operation);
    return operation_hold(operation);
}

const struct operation *dispatch_find(uint64_t queue_address, uint64_t index)
{
    const struct claim *claim = queue_at(queue_address)->oldest;

    return claim && claim->first <= index && index < claim->end ? claim->operation : NULL;
}

void dispatch_end(struct operation *operation)
{
    if (operation && operation->ending == ENDS_WHEN_TOLD)
        operation_finish(operation);
    operation_release(operation);
    watch_resume();
}

void dispatch_end_copy(void)
{
    checker_lock();
    watch_resume();
    checker_unlock();
}

void dispatch_uses(struct operation *operation, const struct location *location, uint64_t address)
{
    if (operation && location->allocation->watch)
        host_access_expect_kernel(operation, location->allocation, address - location->base);
}
