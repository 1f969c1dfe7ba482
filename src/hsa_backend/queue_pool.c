/* Which hardware queue a stream gets. Queues are made late and are few: past two dozen, the driver time-slices them. */
#include "hsa_backend/cooperative_errors.h"
#include "hsa_backend/queue.h"
#include "util/log.h"
#include "util/options.h"

/* How far past the caps a GPU goes, over all priorities, so that no stream is put behind another's latch. */
enum {
    EXTRA_QUEUES = 8
};

struct survey {
    unsigned count;
    struct hb_queue *idle; /* left locked, since a stream that had it last may take it without `queue_lock` */
    struct hb_queue *open; /* the least recently used that is not latched */
    struct hb_queue *any;
    uint64_t open_turn;
};

/* A mask acts on the kernels that are queued too, so it stays until they have ended. The caller holds the lock. */
static void take_back_if_ready(struct hb_queue *queue)
{
    /* An empty mask means all units too, but HSA_CU_MASK_SKIP_INIT undoes that. */
    const uint32_t *usual = queue->agent->info.multiprocessor_mask;
    if (queue->masked &&
        (!hb_queue_idle(queue) || hb_queue_set_units(queue, usual, HB_MAX_COMPUTE_UNITS / 32) != HB_OK))
        return;
    queue->reserved = queue->given_back = queue->masked = queue->foreign_writers = false;
    hb_queue_refresh_room(queue);
}

static void take_survey(struct hb_agent *agent, enum hb_priority priority, struct survey *survey)
{
    *survey = (struct survey){.open_turn = UINT64_MAX};
    for (unsigned i = 0; i < agent->queue_count; i++) {
        struct hb_queue *queue = agent->queues[i];
        lock_acquire(&queue->lock);
        if (unlikely(queue->given_back))
            take_back_if_ready(queue);
        if (!queue->reserved && (!survey->any || queue->priority == priority))
            survey->any = queue;
        if (!queue->reserved && queue->priority == priority) {
            survey->count++;
            if (hb_queue_idle(queue)) {
                survey->idle = queue;
                return;
            }
            if (!hb_queue_latched(queue) && queue->last_turn < survey->open_turn) {
                survey->open = queue;
                survey->open_turn = queue->last_turn;
            }
        }
        lock_release(&queue->lock);
    }
}

/* For these two, the caller holds `queue_lock`. */
static void list_queue(struct hb_queue *queue)
{
    queue->agent->queues[queue->agent->queue_count] = queue;
    queue->agent->queue_count++;
}

static enum hb_status add_queue(struct hb_agent *agent, enum hb_priority priority, struct hb_queue **out)
{
    /* The last place is the cooperative queue's. */
    if (agent->queue_count >= HB_MAX_QUEUES - 1)
        return HB_NO_RESOURCES;
    enum hb_status status = hb_queue_create(agent, priority, false, out);
    if (status == HB_OK)
        list_queue(*out);
    return status;
}

static enum hb_status report_no_queue(enum hb_status status)
{
    if (status == HB_NO_RESOURCES)
        log_error("the driver gives no more hardware queues; other processes may be using them up");
    return status;
}

bool hb_queue_suits(struct hb_queue *queue, const struct hb_signal *pending)
{
    if (queue->reserved || queue->writer)
        return false;
    if (hb_queue_idle(queue))
        return true;
    /* A latch ahead of the stream's own marker holds it up wherever it goes. */
    return pending && pending->pool->queue == queue && (pending == queue->markers.last || !hb_queue_latched(queue));
}

NEVER_INLINE enum hb_status hb_queue_pick(struct hb_agent *agent, enum hb_priority priority, struct hb_queue **out)
{
    static _Atomic uint64_t turns;
    struct survey survey;
    enum hb_status status = HB_OK;
    lock_acquire(&agent->queue_lock);
    take_survey(agent, priority, &survey);
    *out = survey.idle;
    bool extra = survey.count >= options.max_hw_queues;
    if (!*out && (!extra || (!survey.open && agent->extra_queues < EXTRA_QUEUES))) {
        status = add_queue(agent, priority, out);
        agent->extra_queues += extra && status == HB_OK;
    }
    if (!*out)
        *out = survey.open ? survey.open : survey.any;
    if (*out) {
        (*out)->last_turn = ++turns;
        /* Locked before the next thread looks, or both would take the same idle queue. */
        if (!survey.idle)
            lock_acquire(&(*out)->lock);
    }
    lock_release(&agent->queue_lock);
    return *out ? HB_OK : report_no_queue(status);
}

enum hb_status hb_queue_reserve(struct hb_agent *agent, enum hb_priority priority, struct hb_queue **out)
{
    struct survey survey;
    lock_acquire(&agent->queue_lock);
    take_survey(agent, priority, &survey);
    *out = survey.idle;
    enum hb_status status = *out ? HB_OK : add_queue(agent, priority, out);
    if (status == HB_OK) {
        if (!survey.idle)
            lock_acquire(&(*out)->lock);
        (*out)->reserved = true;
        lock_release(&(*out)->lock);
    }
    lock_release(&agent->queue_lock);
    return report_no_queue(status);
}

void hb_queue_unreserve(struct hb_queue *queue)
{
    lock_acquire(&queue->lock);
    queue->given_back = true;
    take_back_if_ready(queue);
    lock_release(&queue->lock);
}

void hb_queue_admit_foreign_writers(struct hb_queue *queue)
{
    lock_acquire(&queue->lock);
    queue->foreign_writers = true;
    queue->sole_writer = false;
    lock_release(&queue->lock);
}

/* The caller holds `queue_lock`. */
static enum hb_status add_cooperative_queue(struct hb_agent *agent)
{
    struct hb_queue *ordinary = agent->queue_count ? agent->queues[0] : NULL;
    enum hb_status status = ordinary ? HB_OK : add_queue(agent, HB_PRIORITY_NORMAL, &ordinary);
    if (status == HB_OK)
        status = hb_queue_create(agent, HB_PRIORITY_NORMAL, true, &agent->cooperative_queue);
    if (status != HB_OK)
        return status;
    hb_cooperative_errors_listen(agent->cooperative_queue, ordinary);
    list_queue(agent->cooperative_queue);
    return HB_OK;
}

enum hb_status hb_queue_cooperative(struct hb_agent *agent, struct hb_queue **out)
{
    lock_acquire(&agent->queue_lock);
    enum hb_status status = agent->cooperative_queue ? HB_OK : add_cooperative_queue(agent);
    *out = agent->cooperative_queue;
    lock_release(&agent->queue_lock);
    return report_no_queue(status);
}
