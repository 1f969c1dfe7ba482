/* Which hardware queue a stream gets. Queues are made late and are few: past two dozen, the driver time-slices them. */
#include "hsa_backend/queue.h"
#include "hsa_backend/rocr.h"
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
    enum hb_status status = hb_queue_create(agent, priority, out);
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
    /* A gate ahead of the stream's own marker holds it up wherever it goes. */
    return pending && pending->pool->queue == queue && (pending == queue->markers.last || !hb_queue_gated(queue));
}

NEVER_INLINE enum hb_status hb_queue_pick(struct hb_agent *agent, enum hb_priority priority, struct hb_queue **out)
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
    /* An empty mask means all units too, but HSA_CU_MASK_SKIP_INIT undoes that. A queue that stays masked is not used.
     */
    uint32_t all[HB_MAX_COMPUTE_UNITS / 32];
    if (queue->masked && hb_queue_set_units(queue, memset(all, 0xff, sizeof(all)), ARRAY_SIZE(all)) != HB_OK)
        return;
    lock_acquire(&queue->lock);
    queue->reserved = queue->masked = queue->foreign_writers = false;
    hb_queue_refresh_room(queue);
    lock_release(&queue->lock);
}

void hb_queue_admit_foreign_writers(struct hb_queue *queue)
{
    lock_acquire(&queue->lock);
    queue->foreign_writers = true;
    queue->quick_limit = 0;
    lock_release(&queue->lock);
}

enum hb_status hb_queue_set_units(struct hb_queue *queue, const uint32_t *words, size_t count)
{
    /* From gfx10 a multiprocessor is a pair of compute units, which the driver enables only together. */
    const struct hb_agent_info *info = &queue->agent->info;
    unsigned pair = info->major >= 10;
    uint32_t mask[HB_MAX_COMPUTE_UNITS / 32] = {0};
    uint32_t units = (uint32_t)min_u64(info->compute_units, HB_MAX_COMPUTE_UNITS);
    for (uint32_t unit = 0; unit < units && (unit >> pair) / 32 < count; unit++)
        mask[unit / 32] |= (words[(unit >> pair) / 32] >> (unit >> pair) % 32 & 1) << unit % 32;

    queue->masked = true;
    hsa_status_t status = hsa_amd_queue_cu_set_mask(queue->ring, (uint32_t)align_up(units, 32), mask);
    return (int)status == HSA_STATUS_CU_MASK_REDUCED ? HB_OK : rocr_check(status, "set a queue's compute units");
}

enum hb_status hb_queue_cooperative(struct hb_agent *agent, struct hb_queue **out)
{
    lock_acquire(&agent->queue_lock);
    enum hb_status status = HB_OK;
    if (!agent->cooperative_queue && (status = hb_queue_create_cooperative(agent, &agent->cooperative_queue)) == HB_OK)
        list_queue(agent->cooperative_queue);
    *out = agent->cooperative_queue;
    lock_release(&agent->queue_lock);
    return report_no_queue(status);
}
