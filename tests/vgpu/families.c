/* What differs between targets outside the instructions: dispatch, scratch, traps, dies, caches and partitions. */
#include "bench.h"

#include <string.h>

/* Attributes that ROCr 5's header lacks. */
#define AGENT_DIES 0xA111
#define AGENT_MEMORY_PROPERTIES 0xA114
#define IS_APU (1U << 1)

#define GROUPS 24
#define ITEMS ((size_t)GROUPS * GROUP_SIZE)

static uint64_t attribute_of(size_t gpu, int attribute)
{
    uint64_t value = 0;
    MUST(hsa_agent_get_info(bench.gpus[gpu].agent, attribute, &value));
    return value;
}

static bool is_named(size_t gpu, const char *wanted)
{
    char name[64];
    MUST(hsa_agent_get_info(bench.gpus[gpu].agent, HSA_AGENT_INFO_NAME, name));
    return strcmp(name, wanted) == 0;
}

static void use_scratch_and_copy(void)
{
    static const char *const kernels[] = {"small_scratch", "large_scratch", "small_scratch"};
    uint32_t *device = device_memory(ITEMS * sizeof(*device));
    uint32_t *host = host_memory(ITEMS * sizeof(*host));

    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        submit(bench.queue, dispatch("fill", GROUPS, (struct arguments){.out = device, .value = 0}));
        run(dispatch(kernels[i], GROUPS, (struct arguments){.out = device, .value = 3}));
        wait_for(start_copy(host, device, ITEMS * sizeof(*host), (hsa_signal_t){0}));
        for (uint32_t item = 0; item < ITEMS; item++)
            REQUIRE(host[item] == (4 * item) + 6);
    }
}

/* Two kernels with scratch, in two queues, whose workgroups must all be resident at once. */
static void workgroups_with_scratch_meet(int each)
{
    bench_start();
    hsa_queue_t *second_queue = new_queue();
    for (uint32_t round = 0; round < 2; round++) {
        uint32_t *words = host_memory(KIB);
        struct arguments arguments = {words, words, 2 * each};
        hsa_signal_t first = submit(second_queue, dispatch("wait_with_scratch", each + round, arguments));
        run(dispatch("wait_with_scratch", each - round, arguments));
        wait_for(first);
        REQUIRE(words[0] == 2U * each && words[1] == 0);
    }
}

/* Each workgroup takes 64 KiB of LDS, so `count` of them fill the GPU. A pair of compute units has one number. */
static void units_have_numbers(int count)
{
    uint32_t uses[1024] = {0};

    bench_start();
    uint32_t *numbers = host_memory(count * sizeof(*numbers));
    packet_t packet = dispatch("name_unit", count, (struct arguments){numbers, host_memory(KIB), count});
    packet.group_segment_size = 64 * KIB;
    run(packet);
    for (int group = 0; group < count; group++) {
        REQUIRE(++uses[numbers[group]] <= (is_named(0, "gfx1201") ? 2 : 1));
        REQUIRE(!is_named(0, "gfx942") || numbers[group] >> 6 == group % 8U);
    }
}

/* Whatever the length of its loop, a workgroup must not hold the lock each time that the other gets to run. */
static void workgroups_take_turns(int longest)
{
    bench_start();
    for (int steps = 0; steps <= longest; steps++) {
        uint32_t *words = host_memory(KIB);
        run(dispatch("take_turns_under_a_lock", 2, (struct arguments){words, words + 1, steps}));
        REQUIRE(words[0] == TURNS);
    }
}

static void works_until_a_trap(int variant)
{
    (void)variant;
    bench_start();
    use_scratch_and_copy();
    submit(bench.queue, dispatch("trap", 1, (struct arguments){0}));
    REQUIRE(wait_for_queue_error() == HSA_STATUS_ERROR_EXCEPTION);
}

static void generic_code_runs(int generation)
{
    static const char *const targets[] = {[10] = "gfx10-3-generic", "gfx11-generic", "gfx12-generic"};
    bench.code_target = targets[generation];
    bench_start();
    use_scratch_and_copy();
}

static void an_override_renames_the_target(int variant)
{
    (void)variant;
    bench_start();
    REQUIRE(is_named(0, "gfx1100") && (attribute_of(0, AGENT_MEMORY_PROPERTIES) & IS_APU));
    use_scratch_and_copy();
}

/* The chip still decodes as itself, and so cannot run what it is then given. */
static void a_wrong_override_fails(int variant)
{
    (void)variant;
    bench_start();
    REQUIRE(is_named(0, "gfx1100"));
    submit(bench.queue, dispatch("idle", 1, (struct arguments){0}));
    REQUIRE((int)wait_for_queue_error() == HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION);
}

static void a_desktop_has_two_targets(int variant)
{
    (void)variant;
    bench_start();
    REQUIRE(bench.gpu_count == 2 && is_named(0, "gfx1151") && is_named(1, "gfx1201"));
    for (size_t gpu = 0; gpu < 2; gpu++) {
        REQUIRE((attribute_of(gpu, AGENT_MEMORY_PROPERTIES) & IS_APU) == (gpu == 0 ? IS_APU : 0));
        bench_use(gpu);
        use_scratch_and_copy();
    }
}

/* An MI300X has 8 dies, 304 compute units and 192 GiB. */
static void partitions_divide_the_card(int count)
{
    size_t bytes = 0;

    bench_start();
    REQUIRE(bench.gpu_count == (size_t)count);
    bench_use(count - 1);
    MUST(hsa_amd_memory_pool_get_info(bench.gpu->vram, HSA_AMD_MEMORY_POOL_INFO_SIZE, &bytes));
    REQUIRE(bytes == 192 * GIB / count && attribute_of(count - 1, AGENT_DIES) == 8U / count);
    REQUIRE(attribute_of(count - 1, HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT) == 304U / count);
    REQUIRE(attribute_of(count - 1, HSA_AMD_AGENT_INFO_BDFID) >> 3 == attribute_of(0, HSA_AMD_AGENT_INFO_BDFID) >> 3);
    use_scratch_and_copy();
}

static void lds_has_a_limit(int kibibytes)
{
    bench_start();
    packet_t packet =
        dispatch("update_lds", 1, (struct arguments){host_memory(KIB), NULL, (kibibytes * 256) - GROUP_SIZE});
    packet.group_segment_size = kibibytes * KIB;
    run(packet);
    packet = dispatch("idle", 1, (struct arguments){0});
    packet.group_segment_size = (kibibytes * KIB) + 1;
    submit(bench.queue, packet);
    REQUIRE(wait_for_queue_error() == HSA_STATUS_ERROR_INVALID_ALLOCATION);
}

static hsa_status_t find_fine_grained_pool(hsa_amd_memory_pool_t pool, void *found)
{
    uint32_t flags = 0;
    hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags);
    if (flags == HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED)
        *(hsa_amd_memory_pool_t *)found = pool;
    return HSA_STATUS_SUCCESS;
}

/* The packets acquire no further than the agent, so the second kernel may read what the first has left in the L2. */
static void host_changes_fine_grained_memory(int has_system_scope)
{
    hsa_amd_memory_pool_t pool = {0};
    void *words = NULL;

    bench_start();
    MUST(hsa_amd_agent_iterate_memory_pools(bench.cpu, find_fine_grained_pool, &pool));
    MUST(hsa_amd_memory_pool_allocate(pool, KIB, 0, &words));
    MUST(hsa_amd_agents_allow_access(1, &bench.gpu->agent, NULL, words));
    uint32_t *seen = host_memory(KIB);
    for (int value = 1; value <= 2; value++) {
        packet_t packet =
            dispatch(has_system_scope ? "copy_for_system" : "copy", 1, (struct arguments){seen, words, 0});
        packet.header = HEADER(KERNEL_DISPATCH, 1, AGENT, SYSTEM);
        memset(words, value, KIB);
        run(packet);
        REQUIRE(all_equal(seen, GROUP_SIZE, value * 0x01010101U));
    }
}

#define STRICT(target) "VGPU_STRICT=1;VGPU_SEED=6;VGPU_ARCH=" target
/* Clang 19 cannot compile for gfx950, which has the instructions that these kernels use on gfx942. */
#define GFX950 "gfx950;HSA_OVERRIDE_GFX_VERSION=9.4.2"
#define WORKS(name, target) {name " works until a trap", STRICT(target), works_until_a_trap, 0, PASSES, "s_trap 2"}
#define PARTITIONS(mode, count)                                                                                        \
    {"gfx942 in mode " mode,                                                                                           \
     "VGPU_ARCH=gfx942;VGPU_CUS=304;VGPU_PROFILE=" mode,                                                               \
     partitions_divide_the_card,                                                                                       \
     count,                                                                                                            \
     PASSES,                                                                                                           \
     NULL}

/* clang-format off */
static const struct scenario scenarios[] = {
    WORKS("gfx90a", "gfx90a"),
    WORKS("gfx942", "gfx942"),
    WORKS("gfx950", GFX950),
    WORKS("gfx1030", "gfx1030"),
    WORKS("gfx1100", "gfx1100"),
    WORKS("gfx1151", "gfx1151"),
    WORKS("gfx1201", "gfx1201"),
    {"generic code runs on gfx1030", "VGPU_ARCH=gfx1030", generic_code_runs, 10, PASSES, NULL},
    {"generic code runs on gfx1100", "VGPU_ARCH=gfx1100", generic_code_runs, 11, PASSES, NULL},
    {"generic code runs on gfx1151", "VGPU_ARCH=gfx1151", generic_code_runs, 11, PASSES, NULL},
    {"generic code runs on gfx1201", "VGPU_ARCH=gfx1201", generic_code_runs, 12, PASSES, NULL},
    {"an override renames gfx1151", "VGPU_ARCH=gfx1151;HSA_OVERRIDE_GFX_VERSION=11.0.0", an_override_renames_the_target, 0, PASSES, NULL},
    {"a wrong override fails on gfx1030", "VGPU_ARCH=gfx1030;HSA_OVERRIDE_GFX_VERSION=11.0.0", a_wrong_override_fails, 0, PASSES, "vgpu: "},
    {"a desktop has gfx1151 and gfx1201", "VGPU_ARCH=gfx1151,gfx1201", a_desktop_has_two_targets, 0, PASSES, NULL},
    PARTITIONS("default", 1),
    PARTITIONS("dpx", 2),
    PARTITIONS("qpx", 4),
    PARTITIONS("cpx", 8),
    {"23 kernels with scratch fill an MI210", "", workgroups_with_scratch_meet, 104 * 32 / 2, PASSES, NULL},
    {"23 they get the reserve of gfx942", "VGPU_ARCH=gfx942", workgroups_with_scratch_meet, 600, PASSES, NULL},
    {"23 and that of gfx1030", "VGPU_ARCH=gfx1030", workgroups_with_scratch_meet, 300, PASSES, NULL},
    {"23 and that of gfx1201", "VGPU_ARCH=gfx1201", workgroups_with_scratch_meet, 300, PASSES, NULL},
    {"compute units have numbers", "VGPU_CUS=104", units_have_numbers, 104, PASSES, NULL},
    {"so have the dies of gfx942", "VGPU_ARCH=gfx942;VGPU_CUS=304", units_have_numbers, 304, PASSES, NULL},
    {"so have the pairs of gfx1201", "VGPU_ARCH=gfx1201;VGPU_CUS=96", units_have_numbers, 96, PASSES, NULL},
    {"23 two workgroups hand a lock over on one host thread", "VGPU_THREADS=1", workgroups_take_turns, 40, PASSES, NULL},
    {"20 LDS on gfx942", STRICT("gfx942"), lds_has_a_limit, 64, PASSES, "exceed 65536"},
    {"20 LDS on gfx950", STRICT(GFX950), lds_has_a_limit, 160, PASSES, "exceed 163840"},
    {"10 gfx1100 does not cache fine-grained memory", STRICT("gfx1100"), host_changes_fine_grained_memory, false, PASSES, NULL},
    {"10 gfx1201 does", STRICT("gfx1201;VGPU_WAIVE=11"), host_changes_fine_grained_memory, false, WRONG_RESULT, "no system acquire*all_equal"},
    {"10 gfx1201 passes its L2 at system scope", STRICT("gfx1201;VGPU_WAIVE=11"), host_changes_fine_grained_memory, true, PASSES, NULL},
};
/* clang-format on */

int main(int argc, char **argv)
{
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios));
}
