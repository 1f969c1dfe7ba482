/* What the device does for a runtime that keeps the rules: kernels, scratch, waits, clocks, its log, and rest. */
#include "bench.h"

#include <dlfcn.h>
#include <hsa/amd_hsa_signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define GROUPS 300

static void kernels_run(int expected)
{
    bench_start();
    uint32_t *device = device_memory(MIB);
    uint32_t *host = host_memory(MIB);
    submit(bench.queue, dispatch("fill", GROUPS, (struct arguments){.out = device, .value = 5}));
    run(dispatch("copy", GROUPS, (struct arguments){.out = host, .in = device}));
    REQUIRE(all_equal(host, (size_t)GROUPS * GROUP_SIZE, expected) && host[GROUPS * GROUP_SIZE] == 0);
}

static void threads_start_again_after_shut_down(int variant)
{
    (void)variant;
    for (int i = 0; i < 3; i++) {
        memset(&bench, 0, sizeof(bench));
        kernels_run(5);
        MUST(hsa_queue_destroy(bench.queue));
        MUST(hsa_shut_down());
    }
}

/* The large kernel's scratch is more than ROCr lets a queue keep, so that it is given back each time. */
static void scratch_grows_and_is_given_back(int variant)
{
    static const char *const kernels[] = {"small_scratch", "large_scratch", "large_scratch", "small_scratch"};
    uint32_t *results[COUNT_OF(kernels)];

    (void)variant;
    bench_start();
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        results[i] = host_memory(16 * KIB);
        submit(bench.queue, dispatch(kernels[i], 40, (struct arguments){.out = results[i], .value = 3}));
    }
    run(marker());
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        for (uint32_t item = 0; item < 40 * GROUP_SIZE; item++)
            REQUIRE(results[i][item] == (4 * item) + 6);
    }
}

static void kernels_wait_for_each_other(int variant)
{
    (void)variant;
    bench_start();
    uint32_t *count = host_memory(KIB);
    hsa_signal_t first = submit(new_queue(), dispatch("arrive_and_wait", 10, (struct arguments){count, count, 20}));
    wait_for_word(count, 10);
    run(dispatch("arrive_and_wait", 10, (struct arguments){count, count, 20}));
    wait_for(first);
    REQUIRE(*count == 20);
}

static void require_resident(packet_t packet, uint32_t expected)
{
    uint32_t *words = ((struct arguments *)packet.kernarg_address)->out;
    submit(bench.queue, packet);
    wait_for_word(words, expected);
    sleep_milliseconds(20);
    REQUIRE(all_equal(words, 1, expected));
    __atomic_store_n(&words[1], 1, __ATOMIC_RELEASE);
    wait_for(packet.completion_signal);
    REQUIRE(words[0] == GROUPS);
}

static packet_t waiting_groups(uint32_t lds_bytes)
{
    uint32_t *words = host_memory(KIB);
    packet_t packet = dispatch("arrive_and_wait", GROUPS, (struct arguments){words, words + 1, 1});
    packet.group_segment_size = lds_bytes;
    return packet;
}

/* An MI210 has 104 compute units, each of which holds 32 waves. */
static void workgroups_meet(int count)
{
    bench_start();
    uint32_t *word = host_memory(KIB);
    run(dispatch("arrive_and_wait", count, (struct arguments){word, word, count}));
    REQUIRE(*word == (uint32_t)count);
}

/* A compute unit of gfx90a holds 32 waves and 64 KiB of LDS. */
static void residency_is_finite(int variant)
{
    const uint32_t two_units = 0x5;

    (void)variant;
    bench_start();
    require_resident(waiting_groups(0), 4 * 32);
    require_resident(waiting_groups(20 * KIB), 4 * 3);
    MUST(hsa_amd_queue_cu_set_mask(bench.queue, 32, &two_units));
    require_resident(waiting_groups(0), 2 * 32);
}

static void queue_is_destroyed_under_a_kernel(int variant)
{
    (void)variant;
    bench_start();
    hsa_queue_t *doomed = new_queue();
    packet_t packet = waiting_groups(0);
    submit(doomed, packet);
    wait_for_word(((struct arguments *)packet.kernarg_address)->out, 4 * 32);
    MUST(hsa_queue_destroy(doomed));
    require_resident(waiting_groups(0), 4 * 32);
    REQUIRE(hsa_signal_load_scacquire(packet.completion_signal) == 1);
}

static void process_exits_with_work_pending(int variant)
{
    (void)variant;
    bench_start();
    submit(bench.queue, waiting_groups(0));
    start_copy(device_memory(KIB), host_memory(KIB), KIB, close_gate(bench.queue));
}

static void barrier_or_needs_one_signal(int variant)
{
    (void)variant;
    bench_start();
    hsa_signal_t second = new_signal(1);
    packet_t packet = barrier(new_signal(1), second);
    packet.header = HEADER(BARRIER_OR, 1, NONE, NONE);
    submit(bench.queue, packet);
    let_device_look();
    REQUIRE(hsa_signal_load_scacquire(packet.completion_signal) == 1);
    /* No ioctl tells the device of this store. */
    hsa_signal_silent_store_screlease(second, 0);
    wait_for(packet.completion_signal);
}

/* The kernel starts long after the host has stopped spinning, so only its interrupt can wake the host. */
static bool open_gate_later(hsa_signal_value_t value, void *gate)
{
    (void)value;
    sleep_milliseconds(50);
    hsa_signal_store_screlease(*(hsa_signal_t *)gate, 0);
    return false;
}

static void kernel_interrupts_the_host(int variant)
{
    (void)variant;
    bench_start();
    hsa_signal_t doorbell = new_signal(1);
    amd_signal_t *record = (amd_signal_t *)doorbell.handle;
    hsa_signal_t gate = close_gate(bench.queue);
    struct arguments arguments = {(uint32_t *)&record->value, (uint32_t *)record->event_mailbox_ptr, record->event_id};

    submit(bench.queue, dispatch("interrupt_host", 1, arguments));
    MUST(hsa_amd_signal_async_handler(new_signal(0), HSA_SIGNAL_CONDITION_EQ, 0, open_gate_later, &gate));
    wait_for(doorbell);
}

static uint64_t system_time(void)
{
    uint64_t time = 0;
    MUST(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &time));
    return time;
}

static uint64_t raw_ticks_of_timed_kernel(void)
{
    uint32_t *words = host_memory(KIB);
    packet_t packet = dispatch("arrive_and_wait", 1, (struct arguments){words, words + 1, 1});
    hsa_amd_profiling_dispatch_time_t times;
    uint64_t frequency = 0;

    MUST(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &frequency));
    MUST(hsa_amd_profiling_set_profiler_enabled(bench.queue, 1));
    uint64_t before = system_time();
    submit(bench.queue, packet);
    wait_for_word(words, 1);
    uint64_t running = system_time();
    sleep_milliseconds(20);
    uint64_t released = system_time();
    __atomic_store_n(&words[1], 1, __ATOMIC_RELEASE);
    wait_for(packet.completion_signal);
    uint64_t after = system_time();

    uint64_t slack = frequency / 10000;
    MUST(hsa_amd_profiling_get_dispatch_time(bench.gpu->agent, packet.completion_signal, &times));
    REQUIRE(before - slack <= times.start && times.start <= running + slack);
    REQUIRE(released - slack <= times.end && times.end <= after + slack);
    return ((amd_signal_t *)packet.completion_signal.handle)->end_ts;
}

static void clocks_are_odd_but_convert(int variant)
{
    (void)variant;
    bench_start();
    packet_t unprofiled = marker();
    run(unprofiled);
    REQUIRE(((amd_signal_t *)unprofiled.completion_signal.handle)->end_ts == 0);

    double first = (double)raw_ticks_of_timed_kernel();
    bench_use(1);
    double second = (double)raw_ticks_of_timed_kernel();
    double nanoseconds = seconds_now() * 1e9;
    REQUIRE(llabs((long long)(first - second)) > 1e9 && llabs((long long)(first - nanoseconds)) > 1e9);
}

static double processor_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

enum rest {
    NO_WORK,
    BEHIND_A_BARRIER,
    SLEEPING_WAVES,
};

static void doorbell_ends_a_rest(int closes_descriptors)
{
    bench_start();
    uint32_t *words = host_memory(KIB);
    packet_t packet = dispatch("fill", 1, (struct arguments){.out = words, .value = 1});
    run(marker());
    sleep_milliseconds(500);
    if (closes_descriptors)
        closefrom(100);
    run(packet);
    REQUIRE(all_equal(words, GROUP_SIZE, 1));
}

static void device_rests(int rest)
{
    static const double most_of_a_core[] = {[NO_WORK] = 0.03, [BEHIND_A_BARRIER] = 0.05, [SLEEPING_WAVES] = 0.5};

    bench_start();
    uint32_t *words = host_memory(KIB);
    run(marker());
    hsa_signal_t gate = rest == BEHIND_A_BARRIER ? close_gate(bench.queue) : new_signal(1);
    if (rest == SLEEPING_WAVES)
        submit(bench.queue, dispatch("arrive_and_wait", 1, (struct arguments){words, words + 1, 1}));
    sleep_milliseconds(100);

    double processor = processor_seconds();
    double start = seconds_now();
    sleep_milliseconds(400);
    REQUIRE(processor_seconds() - processor < most_of_a_core[rest] * (seconds_now() - start));

    /* It wakes for a bare doorbell: this thread makes no ioctl while it waits. */
    __atomic_store_n(&words[1], 1, __ATOMIC_RELEASE);
    hsa_signal_silent_store_screlease(gate, 0);
    hsa_signal_t done = submit(bench.queue, marker());
    while (hsa_signal_load_scacquire(done) != 0)
        sleep_milliseconds(1);
}

static void log_describes_the_wire(int executes)
{
    static char text[64 * KIB];
    char path[32];
    int log = memfd_create("log", 0);

    snprintf(path, sizeof(path), "/proc/self/fd/%d", log);
    setenv("VGPU_LOG", path, 1);
    bench_start();
    uint32_t *device = device_memory(KIB);
    packet_t packet = dispatch("read_hidden", 2, (struct arguments){.out = device});
    packet.header = HEADER(KERNEL_DISPATCH, 0, AGENT, SYSTEM);
    /* In code object 4 the first hidden argument, after our 24 bytes, is the grid's offset in x. */
    ((uint64_t *)packet.kernarg_address)[3] = 77;
    run(packet);
    wait_for(start_copy(host_memory(KIB), device, 100, packet.completion_signal));
    run(dispatch("idle", 3, (struct arguments){0}));

    REQUIRE(pread(log, text, sizeof(text) - 1, 0) > 0);
    REQUIRE((strstr(text, "\"index\":1,\"units_at_end\":4,\"wave_instructions\":30}\n") != NULL) == executes);
    REQUIRE(strstr(text, "\"engine\":\"aql\",\"index\":0,\"type\":\"dispatch\",\"from_rocr\":false,\"barrier\":false,"
                         "\"acquire\":\"agent\",\"release\":\"system\","));
    REQUIRE(strstr(text, "\"kernel\":\"read_hidden\",\"dimensions\":1,\"grid\":[128,1,1],\"group\":[64,1,1],"));
    REQUIRE(strstr(text, "\"kernarg_memory\":\"host-uncached\",\"buffers\":[\"vram-coarse\",\"null\"],"
                         "\"hidden\":{\"global_offset_x\":77,\"global_offset_y\":0,"));
    REQUIRE(
        strstr(text, "\"type\":\"copy\",\"destination\":\"host-uncached\",\"source\":\"vram-coarse\",\"size\":100}\n"));
}

/* UINT64_MAX for a counter that the virtual GPU does not list. */
static uint64_t bus_count(const char *wanted)
{
    const char *(*count_at)(size_t, uint64_t *) = dlsym(RTLD_DEFAULT, "vgpu_bus_count");
    uint64_t count = 0;

    REQUIRE(count_at != NULL);
    for (size_t i = 0; count_at(i, &count); i++) {
        if (strcmp(count_at(i, &count), wanted) == 0)
            return count;
    }
    return UINT64_MAX;
}

static void bus_is_counted(int is_trapped)
{
    static const struct {
        const char *name;
        uint64_t count;
        bool needs_trap;
    } expected[] = {
        {"aql_packets", 3, false},     {"barriers", 2, false},   {"system_acquires", 3, false},
        {"system_releases", 2, false}, {"interrupts", 2, false}, {"doorbells", 2, true},
        {"bar_writes", 3, true},       {"bar_reads", 2, true},   {"hdp_flushes", 1, true},
        {"sdma_packets", 0, false},
    };
    uint64_t before[COUNT_OF(expected)];
    hsa_amd_hdp_flush_t registers;

    bench_start();
    MUST(hsa_agent_get_info(bench.gpu->agent, (hsa_agent_info_t)HSA_AMD_AGENT_INFO_HDP_FLUSH, &registers));
    volatile uint32_t *vram = device_memory(KIB);
    packet_t kernel = dispatch("fill", 1, (struct arguments){.out = host_memory(KIB)});
    packet_t quiet = marker();
    quiet.header = HEADER(BARRIER_AND, 1, SYSTEM, AGENT);
    quiet.completion_signal.handle = 0;
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        before[i] = bus_count(expected[i].name);

    /* Two lines of 64 bytes, and after the reads the first of them again. */
    for (uint32_t i = 0; i < 32; i++)
        vram[i] = i;
    REQUIRE(vram[3] == 3 && vram[20] == 20);
    vram[0] = 1;
    *(volatile uint32_t *)registers.HDP_MEM_FLUSH_CNTL = 1;
    publish(bench.queue, quiet);
    run(kernel);
    run(marker());
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        uint64_t count = bus_count(expected[i].name);
        REQUIRE(expected[i].needs_trap && !is_trapped ? count == UINT64_MAX : count - before[i] == expected[i].count);
    }
}

/* clang-format off */
static const struct scenario scenarios[] = {
    {"kernels run", "", kernels_run, 5, PASSES, NULL},
    {"kernels run on gfx1030", "VGPU_ARCH=gfx1030", kernels_run, 5, PASSES, NULL},
    {"kernels run on eight threads", "VGPU_THREADS=8;VGPU_CUS=104", kernels_run, 5, PASSES, NULL},
    {"kernels run under the strict rules", "VGPU_STRICT=1;VGPU_SEED=7", kernels_run, 5, PASSES, NULL},
    {"code loads, but nothing runs", "VGPU_EXECUTE=0", kernels_run, 0, PASSES, NULL},
    {"nor does anything on gfx1100", "VGPU_ARCH=gfx1100;VGPU_EXECUTE=0", kernels_run, 0, PASSES, NULL},
    {"ROCr starts three times", "", threads_start_again_after_shut_down, 0, PASSES, NULL},
    {"scratch", "", scratch_grows_and_is_given_back, 0, PASSES, NULL},
    {"scratch on gfx1030", "VGPU_ARCH=gfx1030", scratch_grows_and_is_given_back, 0, PASSES, NULL},
    {"scratch with a lagging read index", "VGPU_STRICT=1;VGPU_SEED=2", scratch_grows_and_is_given_back, 0, PASSES, NULL},
    {"kernels wait for each other", "VGPU_THREADS=1", kernels_wait_for_each_other, 0, PASSES, NULL},
    {"they do under the strict rules", "VGPU_STRICT=1", kernels_wait_for_each_other, 0, PASSES, NULL},
    {"23 residency is finite", "VGPU_CUS=4", residency_is_finite, 0, PASSES, NULL},
    {"23 it is the real card's by default", "", workgroups_meet, 104 * 32, PASSES, NULL},
    {"a queue is destroyed under a kernel", "VGPU_CUS=4", queue_is_destroyed_under_a_kernel, 0, PASSES, NULL},
    {"25 a process exits with work pending", "", process_exits_with_work_pending, 0, PASSES, NULL},
    {"barrier-OR needs one signal", "", barrier_or_needs_one_signal, 0, PASSES, NULL},
    {"a kernel interrupts the host", "", kernel_interrupts_the_host, 0, PASSES, NULL},
    {"22 clocks are odd, but convert", "VGPU_GPUS=2", clocks_are_odd_but_convert, 0, PASSES, NULL},
    {"a doorbell ends a rest", "", doorbell_ends_a_rest, 0, PASSES, NULL},
    {"it does after the program has closed descriptors", "", doorbell_ends_a_rest, true, PASSES, NULL},
    {"an idle device rests", "", device_rests, NO_WORK, PASSES, NULL},
    {"a device rests behind a barrier", "", device_rests, BEHIND_A_BARRIER, PASSES, NULL},
    {"a device rests while waves sleep", "", device_rests, SLEEPING_WAVES, PASSES, NULL},
    {"the bus is counted", "VGPU_TRAP_STORES=1", bus_is_counted, true, PASSES, NULL},
    {"the bus is counted in part without traps", "", bus_is_counted, false, PASSES, NULL},
    {"26 the log describes the wire", "", log_describes_the_wire, true, PASSES, NULL},
    {"26 it does with execution off", "VGPU_EXECUTE=0", log_describes_the_wire, false, PASSES, NULL},
};
/* clang-format on */

int main(int argc, char **argv)
{
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios));
}
