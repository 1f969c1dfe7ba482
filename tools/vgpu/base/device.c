#include "base/device.h"

#include <time.h>

struct vgpu vgpu = {.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};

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

void device_forget(void)
{
    vgpu = (struct vgpu){.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
    holds_lock = false;
}

struct gpu *gpu_from_id(uint32_t id)
{
    for (uint32_t i = 0; i < vgpu.settings.gpu_count; i++) {
        if (vgpu.gpus[i].id == id)
            return &vgpu.gpus[i];
    }
    return NULL;
}

/* Rule 22: GPUs tick at different rates, and none in nanoseconds, so a runtime that skips the conversion is wrong. */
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
