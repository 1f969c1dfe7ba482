#include "base/device.h"

#include "base/report.h"
#include "gpu/cp.h"
#include "gpu/doorbell.h"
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
#include "os/files.h"
#include "strict/packet_log.h"
#include "strict/rules.h"
#include "strict/trap.h"

#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

struct vgpu vgpu = {.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};

static atomic_bool started;
static _Thread_local bool holds_lock;

void device_lock(void)
{
    pthread_mutex_lock(&vgpu.lock);
    holds_lock = true;
}

void device_unlock(void)
{
    holds_lock = false;
    pthread_mutex_unlock(&vgpu.lock);
}

bool device_locked_by_this_thread(void)
{
    return holds_lock;
}

/* The child has none of the device's threads or mappings. Its parent's records are left where they lie. */
static void forget_parent(void)
{
    arena_forget_all();
    buffer_forget_all();
    cp_forget_counts();
    doorbell_forget_all();
    drm_forget_all();
    event_forget_all();
    files_forget();
    ioctl_forget_counts();
    packet_log_close();
    queue_forget_all();
    sched_forget_all();
    signal_forget_all();
    smi_events_forget_all();
    svm_forget_all();
    trap_forget_all();
    usage_forget();
    vgpu = (struct vgpu){.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
    holds_lock = false;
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
    packet_log_open();
    if (!watches_fork)
        watches_fork = pthread_atfork(device_lock, device_unlock, forget_parent) == 0;
}

void device_start(void)
{
    if (started)
        return;
    device_lock();
    if (!started)
        set_up();
    started = true;
    device_unlock();
}

struct gpu *gpu_from_id(uint32_t id)
{
    for (uint32_t i = 0; i < vgpu.settings.gpu_count; i++) {
        if (vgpu.gpus[i].id == id)
            return &vgpu.gpus[i];
    }
    return NULL;
}

/* Rule 22: no GPU counts nanoseconds, and no two agree. */
uint64_t gpu_tick_rate(const struct gpu *gpu)
{
    return gpu->index % 2 ? 25000000 : 100000000;
}

uint64_t gpu_ticks(const struct gpu *gpu, uint64_t nanoseconds)
{
    uint64_t state = vgpu.settings.seed + gpu->id;
    uint64_t offset = random_next(&state) >> 24;
    return offset + (nanoseconds / (NANOSECONDS_PER_SECOND / gpu_tick_rate(gpu)));
}

uint64_t now_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (now.tv_sec * NANOSECONDS_PER_SECOND) + now.tv_nsec;
}

struct timespec deadline_after(uint64_t nanoseconds)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    nanoseconds += now.tv_nsec;
    return (struct timespec){now.tv_sec + (time_t)(nanoseconds / NANOSECONDS_PER_SECOND),
                             (long)(nanoseconds % NANOSECONDS_PER_SECOND)};
}

/* SplitMix64. */
uint64_t random_next(uint64_t *state)
{
    *state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = *state;
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ (mixed >> 31);
}

uint64_t random_below(uint64_t bound)
{
    return random_next(&vgpu.random_state) % bound;
}
