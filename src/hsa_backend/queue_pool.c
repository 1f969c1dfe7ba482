/* Which hardware queue a stream gets. Queues are made late and are few: past two dozen, the driver time-slices them. */
#include "hsa_backend/queue.h"
#include "util/log.h"
#include "util/options.h"

/* How far past the cap we go so that no stream is put behind another's gate. */
enum {
    EXTRA_QUEUES = 8
};

struct survey {
    unsigned count;
    struct hb_queue *idle;
    struct hb_queue *open; /* the least recently used that is not gated */
    struct hb_queue *any;
    uint64_t open_turn;
};

static void take_survey(struct hb_agent *agent, enum hb_priority priority, struct survey *survey)
{
    *survey = (struct survey){.open_turn = UINT64_MAX};
    for (unsigned i = 0; i < agent->queue_count && !survey->idle; i++) {
        struct hb_queue *queue = agent->queues[i];
        lock_acquire(&queue->lock);
        if (!queue->reserved && (!survey->any || queue->priority == priority))
            survey->any = queue;
        if (!queue->reserved && queue->priority == priority) {
            survey->count++;
            if (hb_queue_idle(queue)) {
                survey->idle = queue;
            } else if (!hb_queue_gated(queue) && queue->last_turn < survey->open_turn) {
                survey->open = queue;
                survey->open_turn = queue->last_turn;
            }
        }
        lock_release(&queue->lock);
    }
}

/* The caller holds `queue_lock`. */
static enum hb_status add_queue(struct hb_agent *agent, enum hb_priority priority, struct hb_queue **out)
{
    unsigned count = agent->queue_count;
    enum hb_status status = count < HB_MAX_QUEUES ? hb_queue_create(agent, priority, out) : HB_NO_RESOURCES;
    if (status != HB_OK)
        return status;
    agent->queues[count] = *out;
    agent->queue_count = count + 1;
    return HB_OK;
}

static enum hb_status report_no_queue(enum hb_status status)
{
    if (status == HB_NO_RESOURCES)
        log_error("the driver gives no more hardware queues; other processes may be using them up");
    return status;
}

bool hb_queue_suits(struct hb_queue *queue, bool busy)
{
    return !queue->reserved && (hb_queue_idle(queue) || (busy && !queue->writer && !hb_queue_gated(queue)));
}

enum hb_status hb_queue_pick(struct hb_agent *agent, enum hb_priority priority, struct hb_queue **out)
{
    static _Atomic uint64_t turns;
    struct survey survey;
    enum hb_status status = HB_OK;
    lock_acquire(&agent->queue_lock);
    take_survey(agent, priority, &survey);
    *out = survey.idle;
    if (!*out && survey.count < options.max_hw_queues + (survey.open ? 0 : EXTRA_QUEUES))
        status = add_queue(agent, priority, out);
    if (!*out)
        *out = survey.open ? survey.open : survey.any;
    if (*out) {
        (*out)->last_turn = ++turns;
        /* Locked before the next thread looks, or both would take the same idle queue. */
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
    queue->reserved = false;
    lock_release(&queue->lock);
}
