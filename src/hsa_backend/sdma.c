#include "hsa_backend/sdma.h"

#include "hsa_backend/rocr.h"
#include "hsa_backend/topology.h"
#include "util/options.h"

/* Far fewer than a ring holds. ROCr waits for room in a full one, and every other stream's copy would wait with it. */
enum {
    MAX_COPIES = 1024
};

static hsa_agent_t agent_of(const struct hb_agent *agent, struct hb_place place)
{
    return place.owner ? rocr_agent(place.owner) : (hsa_agent_t){agent->cpu};
}

static hsa_pitched_ptr_t rectangle_side(struct hb_place place, struct hb_extent extent)
{
    return (hsa_pitched_ptr_t){place.memory.address, place.memory.pitch, extent.depth > 1 ? place.memory.slice : 0};
}

/* What ROCr's SubmitCopyRectCommand() demands. */
static bool suits_rectangle(struct hb_place place, struct hb_extent extent)
{
    hsa_pitched_ptr_t side = rectangle_side(place, extent);
    return ((uintptr_t)side.base | side.pitch | side.slice) % sizeof(uint32_t) == 0 &&
           (extent.depth == 1 || side.slice / side.pitch >= extent.height);
}

bool hb_sdma_available(struct hb_agent *agent)
{
    /* ROCr leaves the engines of gfx8 off. */
    if (unlikely(!agent->engines_known)) {
        agent->has_engines = !options.dma_off && agent->info.major != 8 &&
                             topology_number(topology_node(&agent->info), "properties", "num_sdma_engines ") != 0;
        agent->engines_known = true;
    }
    return agent->has_engines;
}

bool hb_sdma_takes_box(struct hb_place to, struct hb_place from, struct hb_extent extent)
{
    return !to.owner != !from.owner && (to.owner ? to.owner : from.owner)->info.major >= 9 &&
           (extent.width | extent.height | extent.depth) <= UINT32_MAX && suits_rectangle(to, extent) &&
           suits_rectangle(from, extent);
}

/* Between GPUs ROCr may take either ring. */
static unsigned rings_of(const struct hb_sdma_copy *copy)
{
    return (copy->to.owner ? 1U : 0) | (copy->from.owner ? 2U : 0);
}

/* For these four, the caller holds `copy_lock`. */
static bool is_held_up(const struct hb_agent *agent, const struct hb_sdma_copy *copy)
{
    for (unsigned i = 0; i < HB_DMA_RINGS; i++) {
        const struct hb_dma_ring *ring = &agent->rings[i];
        if (rings_of(copy) >> i & 1 && ring->obstacle && ring->stream != copy->stream &&
            !hb_signal_done(ring->obstacle))
            return true;
    }
    return false;
}

static void note_obstacle(struct hb_agent *agent, const struct hb_sdma_copy *copy)
{
    struct hb_signal *dependency = copy->dependency;
    /* A copy that is ahead on the same ring is in nobody's way. */
    if (!dependency || (dependency->pool->agent == agent && dependency->dma_rings == rings_of(copy)))
        return;
    for (unsigned i = 0; i < HB_DMA_RINGS; i++) {
        if (!(rings_of(copy) >> i & 1))
            continue;
        hb_signal_release(agent->rings[i].obstacle);
        agent->rings[i] = (struct hb_dma_ring){hb_signal_retain(dependency), copy->stream};
    }
}

static hsa_status_t submit(struct hb_agent *agent, const struct hb_sdma_copy *copy, struct hb_signal *signal)
{
    /* With no dependency ROCr wants no list. */
    uint64_t handle = copy->dependency ? copy->dependency->handle : 0;
    hsa_signal_t after[] = {{handle}, {handle}};
    uint32_t count = copy->dependency ? 1 + agent->quirks.dma_polls_twice : 0;
    signal->dma_rings = (uint8_t)rings_of(copy);
    note_obstacle(agent, copy);
    struct hb_extent extent = copy->extent;
    if (extent_is_row(extent))
        return hsa_amd_memory_async_copy(copy->to.memory.address, agent_of(agent, copy->to), copy->from.memory.address,
                                         agent_of(agent, copy->from), extent.width, count, count ? after : NULL,
                                         rocr_signal(signal));

    hsa_pitched_ptr_t to = rectangle_side(copy->to, extent);
    hsa_pitched_ptr_t from = rectangle_side(copy->from, extent);
    hsa_dim3_t origin = {0, 0, 0};
    hsa_dim3_t range = {(uint32_t)extent.width, (uint32_t)extent.height, (uint32_t)extent.depth};
    return hsa_amd_memory_async_copy_rect(&to, &origin, &from, &origin, &range, rocr_agent(agent),
                                          copy->to.owner ? hsaHostToDevice : hsaDeviceToHost, count,
                                          count ? after : NULL, rocr_signal(signal));
}

static void track(struct hb_agent *agent, struct hb_signal *signal, struct hb_signal *dependency)
{
    lock_acquire(&agent->signal_lock);
    if (dependency)
        signal->holds[signal->hold_count++] = hb_signal_retain(dependency);
    hb_inflight_add(&agent->copies, signal);
    if (unlikely(agent->engines_stopped))
        hb_inflight_abandon(&agent->copies);
    lock_release(&agent->signal_lock);
}

enum hb_status hb_sdma_copy(struct hb_agent *agent, const struct hb_sdma_copy *copy, struct hb_signal **done)
{
    struct hb_signal *dependency = copy->dependency;
    *done = NULL;
    if (hb_agent_fault(agent) != HB_OK)
        return hb_agent_fault(agent);
    lock_acquire(&agent->signal_lock);
    hb_inflight_retire(&agent->copies);
    bool crowded = agent->copies.length >= MAX_COPIES;
    struct hb_signal *signal = hb_signal_take(&agent->signals);
    lock_release(&agent->signal_lock);
    if (!signal)
        return HB_NO_RESOURCES;

    lock_acquire(&agent->copy_lock);
    bool starts = copy->only_way || !(crowded || (dependency && dependency->latched) || is_held_up(agent, copy));
    hsa_status_t status = starts ? submit(agent, copy, signal) : HSA_STATUS_SUCCESS;
    starts = starts && status == HSA_STATUS_SUCCESS;
    /* Still under the lock, so that the list has a ring's copies in the ring's order. */
    if (starts)
        track(agent, signal, dependency);
    lock_release(&agent->copy_lock);
    if (starts)
        *done = signal;
    else
        hb_signal_release(signal);
    /* ROCr refuses a rectangle where the GPU has no engine, and a kernel then does it. */
    return extent_is_row(copy->extent) ? rocr_check(status, "start a copy") : HB_OK;
}

void hb_sdma_drain(struct hb_agent *agent)
{
    uint64_t deadline = clock_now() + 5 * SECOND;
    for (unsigned round = 0; clock_now() < deadline; backoff(&round)) {
        lock_acquire(&agent->signal_lock);
        hb_inflight_retire(&agent->copies);
        bool idle = !agent->copies.first;
        lock_release(&agent->signal_lock);
        if (idle)
            return;
    }
}
