#include "hsa_backend/sdma.h"

#include "hsa_backend/rocr.h"

static hsa_agent_t agent_of(const struct hb_agent *agent, struct hb_place place)
{
    return place.owner ? rocr_agent(place.owner) : (hsa_agent_t){agent->cpu};
}

enum hb_status hb_sdma_copy(struct hb_agent *agent, struct hb_place to, struct hb_place from, size_t size,
                            struct hb_signal *dependency, struct hb_signal **done)
{
    if (hb_agent_fault(agent) != HB_OK)
        return hb_agent_fault(agent);
    lock_acquire(&agent->signal_lock);
    hb_inflight_retire(&agent->copies);
    struct hb_signal *signal = hb_signal_take(&agent->signals);
    lock_release(&agent->signal_lock);
    if (!signal)
        return HB_NO_RESOURCES;

    /* With no dependency ROCr wants no list. */
    hsa_signal_t after[] = {{dependency ? dependency->handle : 0}, {dependency ? dependency->handle : 0}};
    uint32_t count = dependency ? 1 + agent->quirks.dma_polls_twice : 0;
    lock_acquire(&agent->copy_lock);
    hsa_status_t status =
        hsa_amd_memory_async_copy(to.address, agent_of(agent, to), from.address, agent_of(agent, from), size, count,
                                  count ? after : NULL, rocr_signal(signal));
    lock_release(&agent->copy_lock);
    if (status != HSA_STATUS_SUCCESS) {
        hb_signal_release(signal);
        return rocr_failure(status, "start a copy");
    }

    lock_acquire(&agent->signal_lock);
    if (dependency)
        signal->holds[signal->hold_count++] = hb_signal_retain(dependency);
    hb_inflight_add(&agent->copies, signal);
    if (unlikely(agent->engines_stopped))
        hb_inflight_abandon(&agent->copies);
    lock_release(&agent->signal_lock);
    *done = signal;
    return HB_OK;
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
