#include "kfd/driver.h"

#include "base/bus.h"
#include "base/rules.h"
#include "gpu/cp.h"
#include "gpu/doorbell.h"
#include "gpu/interrupt.h"
#include "gpu/queue.h"
#include "gpu/scheduler.h"
#include "gpu/signals.h"
#include "kfd/drm.h"
#include "kfd/event.h"
#include "kfd/ioctls.h"
#include "kfd/smi_events.h"
#include "kfd/svm.h"
#include "memory/buffer.h"
#include "memory/usage.h"
#include "strict/packet_log.h"
#include "strict/trap.h"

#include <stdatomic.h>
#include <unistd.h>

static atomic_bool started;

static void announce_memory_fault(const struct kfd_memory_exception *fault)
{
    event_fire_exceptions(KFD_EVENT_MEMORY, &(union kfd_event_payload){.memory = *fault});
    smi_events_announce_fault(gpu_from_id(fault->gpu_id));
}

static void announce_reset(const struct gpu *gpu)
{
    union kfd_event_payload payload = {.hardware = {.memory_lost = 1, .gpu_id = gpu->id}};

    smi_events_announce_reset(gpu);
    event_fire_exceptions(KFD_EVENT_HARDWARE_EXCEPTION, &payload);
}

static const struct interrupt_handlers handlers = {
    .signal = event_interrupt,
    .queue_error = event_fire,
    .memory_fault = announce_memory_fault,
    .reset = announce_reset,
};

/* Runs in a forked child, which has none of the device's threads or mappings. The parent's records are not freed. */
static void forget_parent(void)
{
    arena_forget_all();
    buffer_forget_all();
    bus_forget_counts();
    cp_forget_counts();
    doorbell_forget_all();
    drm_forget_all();
    event_forget_all();
    ioctl_forget_counts();
    packet_log_close();
    queue_forget_all();
    sched_forget_all();
    signal_forget_all();
    smi_events_forget_all();
    svm_forget_all();
    trap_forget_all();
    usage_forget();
    device_forget();
    started = false;
}

static void set_up(void)
{
    static bool watches_fork;
    const struct settings *settings = &vgpu.settings;

    const char *complaint = settings_read(&vgpu.settings);
    if (complaint)
        report_and_exit(EXIT_BAD_SETTING, "%s", complaint);
    ioctl_check_settings();
    rules_waive_for_stock();
    vgpu.process = getpid();
    vgpu.random_state = settings->seed;
    for (uint32_t i = 0; i < settings->gpu_count; i++) {
        vgpu.gpus[i] = (struct gpu){
            .index = i, .id = 0x5a10 + (0x111 * i), .chip = settings->gpus[i].chip, .settings = &settings->gpus[i]};
    }
    interrupt_handlers = &handlers;
    packet_log_open();
    if (!watches_fork)
        watches_fork = pthread_atfork(device_lock, device_unlock, forget_parent) == 0;
}

void driver_start(void)
{
    if (started)
        return;
    device_lock();
    if (!started)
        set_up();
    started = true;
    device_unlock();
}
