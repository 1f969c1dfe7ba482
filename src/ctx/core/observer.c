#include "ctx/core/observer.h"

#include <errno.h>

#include "ctx/core/device.h"
#include "hsa_backend/queue.h"

#pragma weak hip_observer

static struct {
    _Atomic(const struct observer *) observer; /* stored last, so whoever loads it sees `gate` too */
    unsigned gate;
} observers[MAX_OBSERVERS];

static void tell_dispatch(const struct hb_queue *queue, struct aql_dispatch *packet)
{
    int device = device_of_agent(queue->agent)->ordinal;
    struct observed_dispatch dispatch = {queue->ring, queue->next - 1, 1, device, packet->kernarg, 0, queue, packet};
    /* The arguments are the last block that the queue gave out. */
    size_t bytes = (uintptr_t)queue->kernarg_next - (uintptr_t)packet->kernarg;
    dispatch.argument_bytes = bytes <= HB_KERNARG_MAX ? bytes : 0;
    for (size_t i = 0; i < MAX_OBSERVERS; i++)
        if (observers[i].observer && observers[i].observer->dispatch)
            observers[i].observer->dispatch(&dispatch);
}

void observers_add(const struct observer *observer, unsigned gate)
{
    static atomic_uint count;
    unsigned i = count++;
    observers[i].gate = gate;
    observers[i].observer = observer;
    if (observer->dispatch)
        hb_queue_observer = tell_dispatch;
}

void observers_add_preloaded(void)
{
    if (&hip_observer) {
        observers_add(&hip_observer, RUNTIME_GATE_PRELOADED);
        runtime_gate |= RUNTIME_GATE_PRELOADED;
    }
}

static const struct observer *observer_behind(unsigned gate, size_t i)
{
    const struct observer *observer = observers[i].observer;
    return observer && (observers[i].gate & gate) ? observer : NULL;
}

void observers_enter(struct observation *observation)
{
    int saved_errno = errno;
    observation->gate = runtime_gate;
    for (size_t i = MAX_OBSERVERS; i-- > 0;) {
        const struct observer *observer = observer_behind(observation->gate, i);
        if (observer && observer->enter)
            observation->entered[i] = observer->enter(&observation->call);
    }
    errno = saved_errno;
}

void observers_leave(const struct observation *observation)
{
    int saved_errno = errno;
    for (size_t i = 0; i < MAX_OBSERVERS; i++) {
        const struct observer *observer = observer_behind(observation->gate, i);
        if (observer && observer->leave)
            observer->leave(&observation->call, observation->entered[i]);
    }
    errno = saved_errno;
}

void observers_part(const struct effect *effect)
{
    if (&hip_observer && hip_observer.part)
        hip_observer.part(effect);
}
