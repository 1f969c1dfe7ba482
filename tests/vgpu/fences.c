/*
 * On each target, a kernel that lacks a wait or a fence of LLVM's memory model goes wrong in a strict run, and one that
 * has them all does not. fences.hip has the kernels.
 */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>

#define THREADS (2 * GROUP_SIZE)

struct kernel {
    const char *name;
    uint32_t groups;
    uint32_t results;
};

static const struct kernel right_kernels[] = {
    {"hand_over", 2, 1},
    {"hand_over_for_system", 2, 1},
    {"exchange", 1, THREADS},
    {"one_thread_releases", 2, THREADS},
    {"half_leaves_early", 1, THREADS},
    {"flags_in_any_order", 2, THREADS},
    {"swap_from_a_guess", 2, 1},
};

enum removal {
    NO_WAIT,
    NO_RELEASE,
    NO_ACQUIRE,
    NO_FENCE_AT_BARRIER,
};

static const struct kernel wrong_kernels[] = {
    [NO_WAIT] = {"no_wait_for_system", 2, 1},
    [NO_RELEASE] = {"no_release", 2, 1},
    [NO_ACQUIRE] = {"no_acquire", 2, 1},
    [NO_FENCE_AT_BARRIER] = {"exchange_with_no_fence", 1, THREADS},
};

/* A scenario's settings name its code. */
static void start(void)
{
    static char code[64];
    snprintf(code, sizeof(code), "fences-%s", getenv("CODE"));
    bench.code_target = code;
    bench_start();
}

static packet_t packet_for(const struct kernel *kernel, uint32_t *results)
{
    uint32_t *device = device_memory(KIB);
    packet_t packet = dispatch(kernel->name, kernel->groups, (struct arguments){results, device, 0});

    wait_for(start_copy(device, host_memory(KIB), KIB, (hsa_signal_t){0}));
    packet.workgroup_size_x = THREADS;
    packet.grid_size_x = kernel->groups * THREADS;
    return packet;
}

static void check_results(const struct kernel *kernel)
{
    uint32_t *results = host_memory(KIB);
    run(packet_for(kernel, results));
    REQUIRE(all_equal(results, kernel->results, 7));
}

/* Each dispatch takes its workgroups in another order. */
static void run_right_kernels(int rounds)
{
    start();
    for (size_t i = 0; i < rounds * COUNT_OF(right_kernels); i++)
        check_results(&right_kernels[i % COUNT_OF(right_kernels)]);
}

static void run_without(int removal)
{
    start();
    check_results(&wrong_kernels[removal]);
}

static void stop_without(int removal)
{
    start();
    submit(bench.queue, packet_for(&wrong_kernels[removal], host_memory(KIB)));
    REQUIRE((int)wait_for_queue_error() == HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION);
}

#define ON(target) "VGPU_STRICT=1;VGPU_SEED=6;VGPU_ARCH=" target ";CODE=" target
/* gfx950 has the fences of gfx942. Clang 19 cannot compile for it. */
#define ON_GFX950 "VGPU_STRICT=1;VGPU_SEED=6;VGPU_ARCH=gfx950;HSA_OVERRIDE_GFX_VERSION=9.4.2;CODE=gfx942"
#define IN_CU_MODE ON("gfx1100") "-cumode"

#define LATE run_without, WRONG_RESULT, "did not wait for that*rule 20 "
#define UNRELEASED run_without, WRONG_RESULT, "no agent release since die 0*rule 9 "
#define STALE run_without, WRONG_RESULT, "no agent acquire*rule 10 "
#define STOPPED stop_without, PASSES, "has not waited for the stores that this writes back"
/* The waves of a workgroup share one compute unit, which keeps their accesses in order. */
#define NEEDS_NONE run_without, PASSES, NULL

#define ROW(name, settings, removal, run, status, message) {name, settings, run, removal, status, message}
#define WITHOUT(...) ROW(__VA_ARGS__)
#define TARGET(name, settings, no_wait, no_release, no_fence_at_barrier)                                               \
    {name " with its fences", settings, run_right_kernels, 4, PASSES, NULL},                                           \
        WITHOUT(name " without a release's wait", settings, NO_WAIT, no_wait),                                         \
        WITHOUT(name " without a release", settings, NO_RELEASE, no_release),                                          \
        WITHOUT(name " without an acquire", settings, NO_ACQUIRE, STALE),                                              \
        WITHOUT(name " without a barrier's fences", settings, NO_FENCE_AT_BARRIER, no_fence_at_barrier)

/* clang-format off */
static const struct scenario scenarios[] = {
    TARGET("gfx90a",             ON("gfx90a"),  STOPPED, LATE,       NEEDS_NONE),
    TARGET("gfx942",             ON("gfx942"),  STOPPED, UNRELEASED, NEEDS_NONE),
    TARGET("gfx950",             ON_GFX950,     STOPPED, UNRELEASED, NEEDS_NONE),
    TARGET("gfx1030",            ON("gfx1030"), LATE,    LATE,       LATE),
    TARGET("gfx1100",            ON("gfx1100"), LATE,    LATE,       LATE),
    TARGET("gfx1100 in CU mode", IN_CU_MODE,    LATE,    LATE,       NEEDS_NONE),
    TARGET("gfx1151",            ON("gfx1151"), LATE,    LATE,       LATE),
    TARGET("gfx1201",            ON("gfx1201"), STOPPED, LATE,       LATE),
    {"a run that is not strict forgives", "VGPU_ARCH=gfx1201;CODE=gfx1201", run_without, NO_WAIT, PASSES, NULL},
};
/* clang-format on */

int main(int argc, char **argv)
{
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios));
}
