/* The rules about packets, order and caches: each is kept and passes, and is broken and caught. */
#include "bench.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define STRICT "VGPU_STRICT=1"
#define NO_SIGNAL ((hsa_signal_t){0})

enum {
    KEPT,
    BROKEN,
    BROKEN_ANOTHER_WAY,
    KEPT_ANOTHER_WAY,
};

static packet_t fill(uint32_t *out, uint32_t value)
{
    return dispatch("fill", 1, (struct arguments){.out = out, .value = value});
}

static packet_t copy(uint32_t *out, const uint32_t *in)
{
    return dispatch("copy", 1, (struct arguments){.out = out, .in = in});
}

/* A slow host only makes work later. ROCr's own threads let a packet go when they fall asleep, so a few are early. */
static void work_starts_late(int variant)
{
    (void)variant;
    bench_start();
    int late = 0;
    for (int i = 0; i < 40; i++) {
        packet_t packet = marker();
        double start = seconds_now();
        submit(bench.queue, packet);
        while (hsa_signal_load_scacquire(packet.completion_signal) != 0)
            continue;
        late += seconds_now() - start >= 0.001;
    }
    REQUIRE(late >= 30);
}

static void host_waits(int variant)
{
    bench_start();
    uint32_t *words = host_memory(KIB);
    for (uint32_t i = 1; i <= 30; i++) {
        hsa_signal_t done = submit(bench.queue, fill(words, i));
        if (variant == KEPT)
            wait_for(done);
        REQUIRE(all_equal(words, GROUP_SIZE, i));
    }
}

static void patch_a_packet(int variant)
{
    bench_start();
    uint32_t *words = host_memory(KIB);
    hsa_signal_t gate = close_gate(bench.queue);
    hsa_signal_t done = submit(bench.queue, fill(words, 1));
    let_device_look();
    if (variant == BROKEN)
        slot_at(bench.queue, 1)->grid_size_x *= 2;
    hsa_signal_store_screlease(gate, 0);
    wait_for(done);
}

/* With stores trapped, no timing hides the moment between two of them. */
static void order_of_stores(int variant)
{
    bench_start();
    uint32_t *words = host_memory(KIB);
    packet_t packet = fill(words, 1);
    hsa_signal_t gate = close_gate(bench.queue);
    packet_t *slot = slot_at(bench.queue, hsa_queue_add_write_index_relaxed(bench.queue, 1));

    if (variant == BROKEN)
        write_header(slot, &packet);
    write_body(slot, &packet);
    write_header(slot, &packet);
    if (variant == BROKEN_ANOTHER_WAY)
        ((struct arguments *)packet.kernarg_address)->value = 2;
    hsa_signal_store_screlease(bench.queue->doorbell_signal, 1);
    hsa_signal_store_screlease(gate, 0);
    wait_for(packet.completion_signal);
    REQUIRE(all_equal(words, GROUP_SIZE, 1));
}

static void header_alone_starts_a_packet(int variant)
{
    (void)variant;
    bench_start();
    packet_t packet = marker();
    publish(bench.queue, packet);
    wait_for(packet.completion_signal);
}

static void ring_for_a_batch(int variant)
{
    static const hsa_signal_value_t values[] = {[KEPT] = 1, [BROKEN] = 0, [BROKEN_ANOTHER_WAY] = 2};

    bench_start();
    packet_t last = marker();
    publish(bench.queue, marker());
    publish(bench.queue, last);
    hsa_signal_store_screlease(bench.queue->doorbell_signal, values[variant]);
    wait_for(last.completion_signal);
    let_device_look();
}

/* In a slot's second use, so that what it held before does not help. */
static void write_every_field(int variant)
{
    bench_start();
    for (int i = 0; i < RING_PACKETS; i++)
        run(marker());
    packet_t packet = marker();
    packet_t *slot = slot_at(bench.queue, hsa_queue_add_write_index_relaxed(bench.queue, 1));
    if (variant == KEPT)
        write_body(slot, &packet);
    slot->completion_signal = packet.completion_signal;
    write_header(slot, &packet);
    hsa_signal_store_screlease(bench.queue->doorbell_signal, RING_PACKETS);
    wait_for(packet.completion_signal);
}

static void read_index_passes_a_running_kernel(int variant)
{
    (void)variant;
    bench_start();
    uint32_t *words = host_memory(KIB);
    hsa_signal_t done = submit(bench.queue, dispatch("arrive_and_wait", 1, (struct arguments){words, words + 1, 1}));
    wait_for_word(words, 1);
    REQUIRE(hsa_queue_load_read_index_scacquire(bench.queue) == 1 && hsa_signal_load_scacquire(done) == 1);
    __atomic_store_n(&words[1], 1, __ATOMIC_RELEASE);
    wait_for(done);
}

/* Four packets have completed, but the read index has not said so. */
static void fill_the_ring(int variant)
{
    bench_start();
    for (int i = 0; i < 4; i++)
        run(marker());
    REQUIRE(hsa_queue_load_read_index_scacquire(bench.queue) == 0);
    hsa_signal_t gate = close_gate(bench.queue);
    uint64_t last = variant == KEPT ? RING_PACKETS - 1 : RING_PACKETS;
    while (publish(bench.queue, marker()) < last)
        continue;
    hsa_signal_store_screlease(bench.queue->doorbell_signal, (hsa_signal_value_t)last);
    let_device_look();
    hsa_signal_store_screlease(gate, 0);
    run(marker());
}

static void reuse_kernargs(int variant)
{
    bench_start();
    uint32_t *words = host_memory(KIB);
    packet_t packet = dispatch("arrive_and_wait", 1, (struct arguments){words, words + 1, 1});
    if (variant == BROKEN_ANOTHER_WAY)
        packet.kernarg_address = memmove((char *)packet.kernarg_address + 8, packet.kernarg_address, 64);
    submit(bench.queue, packet);
    wait_for_word(words, 1);
    if (variant == BROKEN)
        ((struct arguments *)packet.kernarg_address)->value = 0;
    __atomic_store_n(&words[1], 1, __ATOMIC_RELEASE);
    wait_for(packet.completion_signal);
}

static void two_writers_in_a_queue(int variant)
{
    bench_start();
    uint32_t *words = host_memory(KIB);
    packet_t second = fill(words, 2);
    if (variant == BROKEN)
        second.header = HEADER(KERNEL_DISPATCH, 0, SYSTEM, SYSTEM);
    hsa_signal_t gate = close_gate(bench.queue);
    submit(bench.queue, fill(words, 1));
    submit(bench.queue, second);
    let_device_look();
    hsa_signal_store_screlease(gate, 0);
    run(marker());
    REQUIRE(all_equal(words, GROUP_SIZE, 2));
}

/* The producer has a head start of a millisecond, which is enough unless its queue is starved. */
static void hand_over_between_queues(int variant)
{
    bench_start();
    hsa_queue_t *other = new_queue();
    uint32_t *source = host_memory(KIB);
    uint32_t *destination = host_memory(KIB);
    for (uint32_t i = 1; i <= (variant == KEPT ? 20 : 1000); i++) {
        packet_t consumer = copy(destination, source);
        hsa_signal_t produced = submit(other, fill(source, i));
        sleep_milliseconds(1);
        if (variant == KEPT)
            submit(bench.queue, barrier(produced, NO_SIGNAL));
        run(consumer);
        REQUIRE(all_equal(destination, GROUP_SIZE, i));
    }
}

static void release_before_sdma(int variant)
{
    bench_start();
    uint32_t *device = device_memory(KIB);
    uint32_t *host = host_memory(KIB);
    packet_t packet = fill(device, 7);
    packet.header = HEADER(KERNEL_DISPATCH, 1, AGENT, AGENT);
    run(packet);
    if (variant == KEPT)
        run(marker());
    wait_for(start_copy(host, device, GROUP_SIZE * sizeof(*host), NO_SIGNAL));
    REQUIRE(all_equal(host, GROUP_SIZE, 7));
}

/* A write-back must leave alone the bytes of a line that the GPU did not write. */
static void host_and_gpu_share_a_line(int variant)
{
    (void)variant;
    bench_start();
    uint32_t *device = device_memory(KIB);
    packet_t packet = fill(device + 1, 7);
    packet.header = HEADER(KERNEL_DISPATCH, 1, AGENT, AGENT);
    run(packet);
    device[0] = 5;
    REQUIRE(device[1] != 7);
    run(marker());
    REQUIRE(device[0] == 5 && all_equal(device + 1, GROUP_SIZE, 7));
}

static void acquire_after_sdma(int variant)
{
    bench_start();
    uint32_t *device = device_memory(KIB);
    uint32_t *host = host_memory(KIB);
    uint32_t *result = host_memory(KIB);
    run(copy(result, device));
    memset(host, 1, KIB);
    wait_for(start_copy(device, host, KIB, NO_SIGNAL));
    packet_t packet = copy(result, device);
    if (variant == BROKEN)
        packet.header = HEADER(KERNEL_DISPATCH, 1, AGENT, SYSTEM);
    run(packet);
    REQUIRE(all_equal(result, GROUP_SIZE, 0x01010101));
}

static void dispatch_with_header(int header)
{
    bench_start();
    packet_t packet = fill(host_memory(KIB), 1);
    packet.header = header;
    run(packet);
}

static void wait_for_a_value(int variant)
{
    (void)variant;
    bench_start();
    hsa_signal_t watched = new_signal(0x104);
    struct {
        uint16_t header, format;
        uint32_t reserved;
        hsa_signal_t signal;
        int64_t value, mask, condition, unused[2];
        hsa_signal_t completion;
    } at_least_5 = {
        HEADER(VENDOR_SPECIFIC, 1, NONE, NONE), 2, 0, watched, 5, 0xff, HSA_SIGNAL_CONDITION_GTE, {0}, new_signal(1)};
    packet_t packet;

    memcpy(&packet, &at_least_5, sizeof(packet));
    submit(bench.queue, packet);
    let_device_look();
    REQUIRE(hsa_signal_load_scacquire(packet.completion_signal) == 1);
    hsa_signal_store_screlease(watched, 5);
    wait_for(packet.completion_signal);
}

static void kernargs_in_vram(int variant)
{
    bench_start();
    uint32_t *words = host_memory(KIB);
    packet_t packet = fill(words, 3);
    volatile uint32_t *kernargs = memcpy(device_memory(KIB), packet.kernarg_address, sizeof(struct arguments));
    hsa_amd_hdp_flush_t registers;

    MUST(hsa_agent_get_info(bench.gpu->agent, (hsa_agent_info_t)HSA_AMD_AGENT_INFO_HDP_FLUSH, &registers));
    if (variant == KEPT)
        REQUIRE(kernargs[4] == 3);
    else if (variant == KEPT_ANOTHER_WAY)
        *(volatile uint32_t *)registers.HDP_MEM_FLUSH_CNTL = 1;
    packet.kernarg_address = (void *)kernargs;
    run(packet);
    REQUIRE(all_equal(words, GROUP_SIZE, 3));
}

/* The signal completes, and is used again, while the packet that waits for it is still held up. */
static void recycle_a_dependency(int variant)
{
    bench_start();
    packet_t awaited = marker();
    hsa_signal_t gate = new_signal(1);
    hsa_signal_t done = NO_SIGNAL;

    if (variant == BROKEN_ANOTHER_WAY) {
        start_copy(device_memory(KIB), host_memory(KIB), KIB, gate);
        done = start_copy(device_memory(KIB), host_memory(KIB), KIB, awaited.completion_signal);
    } else {
        done = submit(new_queue(), barrier(gate, awaited.completion_signal));
    }
    let_device_look();
    run(awaited);
    if (variant != KEPT)
        hsa_signal_store_screlease(awaited.completion_signal, 1);
    hsa_signal_store_screlease(gate, 0);
    wait_for(done);
}

static void complete_twice(int variant)
{
    (void)variant;
    bench_start();
    packet_t packet = marker();
    run(packet);
    submit(bench.queue, packet);
    run(marker());
}

static void take_signals(int count)
{
    bench_start();
    for (int i = 0; i < count; i++)
        new_signal(1);
    run(marker());
}

/* The packet that opens a gate must not be behind it. */
static void open_gate_by_packet(int variant)
{
    bench_start();
    packet_t opener = marker();
    opener.completion_signal = close_gate(bench.queue);
    submit(variant == KEPT ? new_queue() : bench.queue, opener);
    run(marker());
}

/* ROCr has one more of its own. */
static void take_queues(int count)
{
    bench_start();
    for (int i = 1; i < count; i++)
        wait_for(submit(new_queue(), marker()));
}

static void trust_fresh_vram(int variant)
{
    bench_start();
    uint32_t *device = device_memory(KIB);
    uint32_t *result = host_memory(KIB);
    if (variant == KEPT)
        run(fill(device, 0));
    run(copy(result, device));
    REQUIRE(all_equal(result, GROUP_SIZE, 0));
}

static void trust_fresh_lds(int variant)
{
    (void)variant;
    bench_start();
    uint32_t *result = host_memory(KIB);
    packet_t packet = dispatch("read_lds", 1, (struct arguments){.out = result});
    packet.group_segment_size = KIB;
    run(packet);
    REQUIRE(all_equal(result, GROUP_SIZE, 0));
}

static void trust_order_of_groups(int variant)
{
    enum {
        GROUPS = 32
    };
    bench_start();
    uint32_t *numbers = host_memory(KIB);
    uint64_t taken = 0;
    run(dispatch("take_number", GROUPS, (struct arguments){.out = numbers, .in = host_memory(KIB)}));
    for (uint32_t i = 0; i < GROUPS; i++) {
        taken |= UINT64_C(1) << numbers[i];
        REQUIRE(variant == KEPT || numbers[i] == i);
    }
    REQUIRE(taken == (UINT64_C(1) << GROUPS) - 1);
}

/* Each run has its own number of markers and its own pauses, which a result may not depend on. */
static void seed_gives_one_result(int variant)
{
    enum {
        RUNS = 3,
        MANY_GROUPS = 20000
    };
    uint32_t(*orders)[MANY_GROUPS] =
        mmap(NULL, RUNS * sizeof(*orders), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    (void)variant;
    for (unsigned i = 0; i < RUNS; i++) {
        pid_t child = fork();
        if (child == 0) {
            bench_start();
            for (unsigned markers = 0; markers < i; markers++) {
                run(marker());
                sleep_milliseconds(i);
            }
            uint32_t *numbers = host_memory(sizeof(*orders));
            run(dispatch("take_number", MANY_GROUPS, (struct arguments){.out = numbers, .in = host_memory(KIB)}));
            memcpy(orders[i], numbers, sizeof(*orders));
            _exit(PASSES);
        }
        MUST(status_of(child));
        REQUIRE(memcmp(orders[i], orders[0], sizeof(*orders)) == 0);
    }
}

static void grid_barrier(hsa_queue_t *queue, uint32_t groups, bool set_up)
{
    uint32_t *sums = host_memory(4 * KIB);
    if (set_up)
        submit(queue, dispatch("set_up_grid_barrier", 1, (struct arguments){.value = groups}));
    wait_for(
        submit(queue, dispatch("meet_at_grid_barrier", groups, (struct arguments){sums, host_memory(KIB), groups})));
    REQUIRE(all_equal(sums, groups, 2 * groups));
}

static hsa_queue_t *cooperative_queue(void)
{
    hsa_queue_t *queue = NULL;
    MUST(hsa_queue_create(bench.gpu->agent, RING_PACKETS, HSA_QUEUE_TYPE_COOPERATIVE, NULL, NULL, 0, 0, &queue));
    return queue;
}

static void cooperative_grid(int groups)
{
    bench_start();
    grid_barrier(cooperative_queue(), groups, true);
}

static void cooperative_mistake(int variant)
{
    bench_start();
    grid_barrier(variant == BROKEN ? bench.queue : cooperative_queue(), 4, variant == BROKEN);
}

/* clang-format off */
static const struct scenario scenarios[] = {
    {"1 work starts late", STRICT, work_starts_late, 0, PASSES, NULL},
    {"1 the host waits", STRICT, host_waits, KEPT, PASSES, NULL},
    {"1 the host does not wait", STRICT, host_waits, BROKEN, WRONG_RESULT, "all_equal"},
    {"2 a packet is left alone", "", patch_a_packet, KEPT, PASSES, NULL},
    {"2 a packet is patched", "VGPU_SEED=12345", patch_a_packet, BROKEN, RULE_BROKEN,
     "rule 2 (headers publish) is broken, seed 12345, GPU 0, queue 1, packet 1: byte 12 changed"},
    {"2 a waived rule lets it pass", "VGPU_WAIVE=11, 2", patch_a_packet, BROKEN, PASSES, NULL},
    {"2 header last", "VGPU_TRAP_STORES=1", order_of_stores, KEPT, PASSES, NULL},
    {"2 header before body", "VGPU_TRAP_STORES=1", order_of_stores, BROKEN, RULE_BROKEN, "rule 4 *byte 4 had not been"},
    {"2 header before kernargs", "VGPU_TRAP_STORES=1", order_of_stores, BROKEN_ANOTHER_WAY, RULE_BROKEN, "rule 6 "},
    {"2 a header needs no doorbell", STRICT ";VGPU_SEED=1", header_alone_starts_a_packet, 0, PASSES, NULL},
    {"3 the last index is rung", STRICT, ring_for_a_batch, KEPT, PASSES, NULL},
    {"3 the first index is rung", STRICT, ring_for_a_batch, BROKEN, RULE_BROKEN, "rule 3 *packet 1: *never rung"},
    {"3 the write index is rung", "", ring_for_a_batch, BROKEN_ANOTHER_WAY, RULE_BROKEN, "rule 3 *is only 2"},
    {"4 every field is written", "", write_every_field, KEPT, PASSES, NULL},
    {"4 fields are left as found", "", write_every_field, BROKEN, RULE_BROKEN, "rule 4 *packet 64"},
    {"5 the read index runs ahead", "", read_index_passes_a_running_kernel, 0, PASSES, NULL},
    {"5 the ring is filled", STRICT ";VGPU_SEED=2", fill_the_ring, KEPT, PASSES, NULL},
    {"5 the ring is overfilled", STRICT ";VGPU_SEED=2", fill_the_ring, BROKEN, RULE_BROKEN, "rule 5 *packet 64"},
    {"6 kernargs are left alone", "", reuse_kernargs, KEPT, PASSES, NULL},
    {"6 kernargs are reused early", "", reuse_kernargs, BROKEN, RULE_BROKEN, "rule 6 *kernargs of arrive_and_wait at"},
    {"6 kernargs are misaligned", "", reuse_kernargs, BROKEN_ANOTHER_WAY, RULE_BROKEN, "rule 6 *not aligned"},
    {"7 the barrier bit is set", STRICT, two_writers_in_a_queue, KEPT, PASSES, NULL},
    {"7 the barrier bit is dropped", STRICT, two_writers_in_a_queue, BROKEN, WRONG_RESULT, "all_equal"},
    {"8 a queue waits for another", STRICT ";VGPU_SEED=4", hand_over_between_queues, KEPT, PASSES, NULL},
    {"8 the wait is dropped", STRICT ";VGPU_SEED=4", hand_over_between_queues, BROKEN, WRONG_RESULT, "all_equal"},
    {"9 a release comes before SDMA", STRICT, release_before_sdma, KEPT, PASSES, NULL},
    {"9 the release is dropped", STRICT, release_before_sdma, BROKEN, WRONG_RESULT, "SDMA reads old*rule 9 *all_equal"},
    {"9 only dirty bytes are written back", STRICT, host_and_gpu_share_a_line, 0, PASSES, NULL},
    {"10 an acquire comes after SDMA", STRICT, acquire_after_sdma, KEPT, PASSES, NULL},
    {"10 the acquire is dropped", STRICT, acquire_after_sdma, BROKEN, WRONG_RESULT, "reads old*rule 10 *all_equal"},
    {"11 agent scope", "", dispatch_with_header, HEADER(KERNEL_DISPATCH, 1, AGENT, AGENT), PASSES, NULL},
    {"11 no acquire", "", dispatch_with_header, HEADER(KERNEL_DISPATCH, 1, NONE, AGENT), RULE_BROKEN, "rule 11 "},
    {"11 no release", "", dispatch_with_header, HEADER(KERNEL_DISPATCH, 1, AGENT, NONE), RULE_BROKEN, "rule 11 "},
    {"11 system acquire on gfx1201", "VGPU_ARCH=gfx1201", dispatch_with_header,
     HEADER(KERNEL_DISPATCH, 1, SYSTEM, AGENT), PASSES, NULL},
    {"11 agent acquire on gfx1201", "VGPU_ARCH=gfx1201", dispatch_with_header,
     HEADER(KERNEL_DISPATCH, 1, AGENT, AGENT), RULE_BROKEN, "rule 11 *gfx1201"},
    {"11 barrier-value on gfx90a", "", wait_for_a_value, 0, PASSES, NULL},
    {"11 barrier-value on gfx942", "VGPU_ARCH=gfx942", wait_for_a_value, 0, PASSES, NULL},
    {"11 barrier-value on gfx1030", "VGPU_ARCH=gfx1030", wait_for_a_value, 0, RULE_BROKEN, "rule 11 *no barrier-value"},
    {"11 barrier-value on gfx1100", "VGPU_ARCH=gfx1100", wait_for_a_value, 0, RULE_BROKEN, "rule 11 *no barrier-value"},
    {"14 VRAM kernargs are read back", "VGPU_TRAP_STORES=1", kernargs_in_vram, KEPT, PASSES, NULL},
    {"14 the HDP is flushed", "VGPU_TRAP_STORES=1", kernargs_in_vram, KEPT_ANOTHER_WAY, PASSES, NULL},
    {"14 neither is done", "VGPU_TRAP_STORES=1", kernargs_in_vram, BROKEN, RULE_BROKEN, "rule 14 "},
    {"15 a dependency stays at 0", "", recycle_a_dependency, KEPT, PASSES, NULL},
    {"15 a barrier's is recycled", "", recycle_a_dependency, BROKEN, RULE_BROKEN, "rule 15 *, queue *reached 0"},
    {"15 a copy's is recycled", "", recycle_a_dependency, BROKEN_ANOTHER_WAY, RULE_BROKEN, "rule 15 *SDMA queue"},
    {"15 a signal completes twice", "", complete_twice, 0, RULE_BROKEN, "rule 15 *already 0"},
    {"16 a thousand signals", STRICT, take_signals, 1000, PASSES, NULL},
    {"16 more signals than events", STRICT, take_signals, 4096, RULE_BROKEN, "rule 16 "},
    {"16 signals without events work", STRICT ";VGPU_MAX_EVENTS=32", take_signals, 100, PASSES, NULL},
    {"17 another queue opens a gate", "VGPU_WATCHDOG=30", open_gate_by_packet, KEPT, PASSES, NULL},
    {"17 the opener is behind the gate", "VGPU_WATCHDOG=1", open_gate_by_packet, BROKEN, RULE_BROKEN,
     "rule 17 *queue 1, packet 0: barrier_and, waits for signal"},
    {"18 24 queues", STRICT, take_queues, 23, PASSES, NULL},
    {"18 25 queues", STRICT, take_queues, 24, RULE_BROKEN, "rule 18 "},
    {"18 queues up to a limit", "VGPU_MAX_QUEUES=4", take_queues, 3, PASSES, NULL},
    {"18 a queue past the limit", "VGPU_MAX_QUEUES=4", take_queues, 4, WRONG_RESULT, "hsa_queue_create"},
    {"19 VRAM is cleared first", STRICT, trust_fresh_vram, KEPT, PASSES, NULL},
    {"19 VRAM is taken for zeros", STRICT, trust_fresh_vram, BROKEN, WRONG_RESULT, "all_equal"},
    {"19 LDS is taken for zeros", "", trust_fresh_lds, BROKEN, WRONG_RESULT, "all_equal"},
    {"19 every workgroup runs once", STRICT, trust_order_of_groups, KEPT, PASSES, NULL},
    {"19 workgroups are taken to run in order", STRICT, trust_order_of_groups, BROKEN, WRONG_RESULT, "== i"},
    /* 4 compute units of 32 waves. */
    {"23 a grid that fills the GPU meets", "", cooperative_grid, 128, PASSES, NULL},
    {"19 a seed gives one result", "VGPU_SEED=5", seed_gives_one_result, 0, PASSES, NULL},
    {"19 so does a strict run", STRICT, seed_gives_one_result, 0, PASSES, NULL},
    {"23 it meets on gfx1030", STRICT ";VGPU_ARCH=gfx1030", cooperative_grid, 128, PASSES, NULL},
    {"23 a grid is too large to meet", "", cooperative_grid, 129, RULE_BROKEN, "rule 23 *only 128 can be resident"},
    {"23 a grid meets on a plain queue", "", cooperative_mistake, BROKEN, RULE_BROKEN, "rule 23 *outside"},
    {"23 the barrier is not set up", "", cooperative_mistake, BROKEN_ANOTHER_WAY, RULE_BROKEN, "rule 23 *set up"},
};
/* clang-format on */

int main(int argc, char **argv)
{
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios));
}
