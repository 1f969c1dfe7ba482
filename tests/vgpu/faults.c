/* Memory faults, queue errors and a lost device reach ROCr as the driver would report them (rules 12, 13, 20, 21). */
#include "bench.h"

#include <stdlib.h>
#include <sys/mman.h>

enum mistake {
    NULL_POINTER,
    PAGEABLE_POINTER,
    NO_ACCESS_ALLOWED,
    FREED_MEMORY,
    PEER_NOT_ALLOWED,
    LOCKED_BY_HOST_ADDRESS,

    NO_DIMENSIONS,
    LARGE_GROUP,
    LARGE_LDS,
    NO_CODE,
    UNKNOWN_TYPE,
    UNKNOWN_VENDOR_FORMAT,
    LDS_NOT_ASKED_FOR,
    SCRATCH_NOT_ASKED_FOR,
    TRAP,
    ILLEGAL_INSTRUCTION,
};

static void *bad_pointer(enum mistake mistake)
{
    static _Alignas(4096) uint32_t pageable[1024];
    void *memory = NULL;

    switch (mistake) {
    case PAGEABLE_POINTER:
        return pageable;
    case NO_ACCESS_ALLOWED:
        MUST(hsa_amd_memory_pool_allocate(bench.host, KIB, 0, &memory));
        return memory;
    case FREED_MEMORY:
        /* Large, so that ROCr gives it back at once. Its middle is where no later allocation lands. */
        memory = device_memory(64 * MIB);
        run(dispatch("fill", 1, (struct arguments){.out = (uint32_t *)memory + (8 * MIB)}));
        MUST(hsa_amd_memory_pool_free(memory));
        return (uint32_t *)memory + (8 * MIB);
    case PEER_NOT_ALLOWED:
        memory = device_memory(KIB);
        bench_use(1);
        return memory;
    case LOCKED_BY_HOST_ADDRESS:
        MUST(hsa_amd_memory_lock(pageable, sizeof(pageable), NULL, 0, &memory));
        run(dispatch("fill", 1, (struct arguments){.out = memory, .value = 9}));
        REQUIRE(memory != pageable && all_equal(pageable, GROUP_SIZE, 9));
        return pageable;
    default:
        return NULL;
    }
}

static void require_memory_fault(const void *address)
{
    const hsa_amd_event_t *event = wait_for_system_event();
    REQUIRE(event->event_type == HSA_AMD_GPU_MEMORY_FAULT_EVENT);
    REQUIRE(event->memory_fault.agent.handle == bench.gpu->agent.handle);
    REQUIRE(event->memory_fault.virtual_address == (uintptr_t)address);
    REQUIRE(event->memory_fault.fault_reason_mask & HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT);
}

static void kernel_faults(int mistake)
{
    bench_start();
    void *address = bad_pointer(mistake);
    hsa_signal_t done = submit(bench.queue, dispatch("fill", 1, (struct arguments){.out = address}));
    require_memory_fault(address);
    REQUIRE(hsa_signal_load_scacquire(done) == 1);
}

static void sdma_faults(int variant)
{
    (void)variant;
    bench_start();
    void *address = bad_pointer(NO_ACCESS_ALLOWED);
    hsa_signal_t done = start_copy(address, device_memory(KIB), KIB, (hsa_signal_t){0});
    require_memory_fault(address);
    REQUIRE(hsa_signal_load_scacquire(done) == 1);
}

static void host_touches_vram(int variant)
{
    (void)variant;
    bench_start();
    *(volatile uint32_t *)device_memory(KIB) = 1;
}

/* Each of `pending` would have completed by the time that GPU 1 has run a few packets. */
static void require_never_complete(const hsa_signal_t *pending, size_t count)
{
    bench_use(1);
    let_device_look();
    sleep_milliseconds(20);
    let_device_look();
    for (size_t i = 0; i < count; i++)
        REQUIRE(hsa_signal_load_scacquire(pending[i]) == 1);
}

static void fault_freezes_its_gpu_alone(int variant)
{
    (void)variant;
    bench_start();
    hsa_queue_t *other = new_queue();
    hsa_signal_t gate = new_signal(1);
    hsa_signal_t pending[] = {
        start_copy(device_memory(KIB), host_memory(KIB), KIB, gate),
        submit(other, barrier(gate, (hsa_signal_t){0})),
        submit(bench.queue, dispatch("fill", 1, (struct arguments){.out = NULL})),
    };
    require_memory_fault(NULL);
    hsa_signal_store_screlease(gate, 0);
    require_never_complete(pending, COUNT_OF(pending));
}

static void device_is_lost(int variant)
{
    (void)variant;
    bench_start();
    uint32_t *words = host_memory(KIB);
    run(dispatch("fill", 1, (struct arguments){.out = words, .value = 1}));
    hsa_signal_t pending = submit(bench.queue, dispatch("fill", 1, (struct arguments){.out = words, .value = 2}));
    require_never_complete(&pending, 1);
    REQUIRE(all_equal(words, GROUP_SIZE, 1));

    /* Older releases do not listen for hardware exceptions, which are events of type 1. */
    newer_function("hsa_amd_vmem_map");
    REQUIRE((int)wait_for_system_event()->event_type == 1);
}

static packet_t bad_packet(enum mistake mistake)
{
    static const char *const kernels[ILLEGAL_INSTRUCTION + 1] = {[LDS_NOT_ASKED_FOR] = "write_lds",
                                                                 [SCRATCH_NOT_ASKED_FOR] = "small_scratch",
                                                                 [TRAP] = "trap",
                                                                 [ILLEGAL_INSTRUCTION] = "illegal"};
    packet_t packet =
        dispatch(kernels[mistake] ? kernels[mistake] : "fill", 1, (struct arguments){host_memory(KIB), NULL, 1});

    if (mistake == NO_DIMENSIONS)
        packet.setup = 0;
    else if (mistake == LARGE_GROUP)
        packet.workgroup_size_x = 1025;
    else if (mistake == LARGE_LDS)
        packet.group_segment_size = 65537;
    else if (mistake == NO_CODE)
        packet.kernel_object = 0;
    else if (mistake == UNKNOWN_TYPE)
        packet.header = 9;
    else if (mistake == UNKNOWN_VENDOR_FORMAT)
        packet = (packet_t){.setup = 77, .completion_signal = packet.completion_signal};
    else if (mistake == SCRATCH_NOT_ASKED_FOR)
        packet.private_segment_size = 16;
    return packet;
}

static void queue_fails(int mistake)
{
    static const int statuses[] = {
        [NO_DIMENSIONS] = HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS,
        [LARGE_GROUP] = HSA_STATUS_ERROR_INVALID_ARGUMENT,
        [LARGE_LDS] = HSA_STATUS_ERROR_INVALID_ALLOCATION,
        [NO_CODE] = HSA_STATUS_ERROR_INVALID_CODE_OBJECT,
        [UNKNOWN_TYPE] = HSA_STATUS_ERROR_INVALID_PACKET_FORMAT,
        [UNKNOWN_VENDOR_FORMAT] = HSA_STATUS_ERROR_INVALID_PACKET_FORMAT,
        [LDS_NOT_ASKED_FOR] = HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION,
        [SCRATCH_NOT_ASKED_FOR] = HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION,
        [TRAP] = HSA_STATUS_ERROR_EXCEPTION,
        [ILLEGAL_INSTRUCTION] = HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION,
    };

    bench_start();
    hsa_signal_t bad = submit(bench.queue, bad_packet(mistake));
    hsa_signal_t behind = submit(bench.queue, marker());
    REQUIRE((int)wait_for_queue_error() == statuses[mistake]);

    uint32_t *words = host_memory(KIB);
    wait_for(submit(new_queue(), dispatch("fill", 1, (struct arguments){.out = words, .value = 1})));
    REQUIRE(all_equal(words, GROUP_SIZE, 1));
    REQUIRE(hsa_signal_load_scacquire(bad) == 1 && hsa_signal_load_scacquire(behind) == 1);
}

static void kernel_reaches_locked_memory(int variant)
{
    static uint32_t words[GROUP_SIZE];
    void *alias = NULL;

    (void)variant;
    bench_start();
    MUST(hsa_amd_memory_lock(words, sizeof(words), NULL, 0, &alias));
    run(dispatch("fill", 1, (struct arguments){.out = words, .value = 3}));
    REQUIRE(all_equal(words, GROUP_SIZE, 3));
}

/* Under XNACK, memory that the driver was never told of. A page that the host may not write is still a fault. */
static void kernel_reaches_any_memory(int variant)
{
    uint32_t *words = mmap(NULL, 8 * KIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint32_t *middle = words + KIB - (GROUP_SIZE / 2);

    (void)variant;
    MUST(setenv("HSA_XNACK", "1", 1));
    bench_start();
    run(dispatch("fill", 1, (struct arguments){.out = middle, .value = 3}));
    REQUIRE(all_equal(middle, GROUP_SIZE, 3));
    MUST(mprotect(words, 8 * KIB, PROT_READ));
    submit(bench.queue, dispatch("fill", 1, (struct arguments){.out = middle, .value = 4}));
    REQUIRE(wait_for_system_event()->event_type == HSA_AMD_GPU_MEMORY_FAULT_EVENT);
}

static void overrun_lds(int variant)
{
    (void)variant;
    bench_start();
    uint32_t *found = host_memory(KIB);
    uint32_t half = GROUP_SIZE / 2;
    packet_t packet = dispatch("update_lds", 1, (struct arguments){.out = found, .value = KIB / 4 - half});
    packet.group_segment_size = KIB;
    run(packet);
    REQUIRE(all_equal(found, half, 1 + 7) && all_equal(found + half, half, 1));
}

static void read_past_scratch(int is_refused)
{
    bench_start();
    uint32_t *found = host_memory(KIB);
    packet_t packet =
        dispatch("read_past_scratch", 1, (struct arguments){.out = found, .value = 2 * SMALL_SCRATCH_WORDS});
    submit(bench.queue, packet);
    if (is_refused) {
        REQUIRE((int)wait_for_queue_error() == HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION);
        return;
    }
    wait_for(packet.completion_signal);
    REQUIRE(all_equal(found, GROUP_SIZE / 2, 7));
}

#define WRITE_FAULT "kernel fill: memory fault: write of *rule 12 "

/* clang-format off */
static const struct scenario scenarios[] = {
    {"12 a null pointer", "", kernel_faults, NULL_POINTER, PASSES, WRITE_FAULT},
    {"12 a null pointer, through the L2", "VGPU_STRICT=1", kernel_faults, NULL_POINTER, PASSES, WRITE_FAULT},
    {"12 a pageable pointer", "", kernel_faults, PAGEABLE_POINTER, PASSES, WRITE_FAULT},
    {"12 host memory without access", "", kernel_faults, NO_ACCESS_ALLOWED, PASSES, WRITE_FAULT},
    {"12 freed memory", "VGPU_THREADS=1", kernel_faults, FREED_MEMORY, PASSES, WRITE_FAULT},
    {"12 freed memory, through the L2", "VGPU_STRICT=1", kernel_faults, FREED_MEMORY, PASSES, WRITE_FAULT},
    {"12 a peer without access", "VGPU_GPUS=2", kernel_faults, PEER_NOT_ALLOWED, PASSES, "GPU 1, *" WRITE_FAULT},
    {"12 a copy without access", "", sdma_faults, 0, PASSES, "SDMA may not write*rule 12 "},
    {"13 locked memory by its host address", "", kernel_reaches_locked_memory, 0, PASSES, NULL},
    {"13 not if strict", "VGPU_STRICT=1", kernel_faults, LOCKED_BY_HOST_ADDRESS, PASSES, WRITE_FAULT},
    {"13 any memory under XNACK", "VGPU_PROFILE=xnack", kernel_reaches_any_memory, 0, PASSES, WRITE_FAULT},
    {"13 the host writes VRAM", "", host_touches_vram, 0, PASSES, NULL},
    {"13 it cannot with a small BAR", "VGPU_PROFILE=small-bar", host_touches_vram, 0, SEGMENTATION_FAULT, NULL},
    {"20 no dimensions", "", queue_fails, NO_DIMENSIONS, PASSES, "packet 0: *no dimensions*rule 20 "},
    {"20 a workgroup too large", "", queue_fails, LARGE_GROUP, PASSES, "1025 exceeds 1024"},
    {"20 too much LDS", "", queue_fails, LARGE_LDS, PASSES, "65537 bytes of LDS"},
    {"20 no code", "", queue_fails, NO_CODE, PASSES, "no kernel object"},
    {"20 an unknown type", "", queue_fails, UNKNOWN_TYPE, PASSES, "type 9 is unknown"},
    {"20 an unknown vendor format", "", queue_fails, UNKNOWN_VENDOR_FORMAT, PASSES, "format 77 is unknown"},
    {"20 LDS that the packet did not ask for, if strict", "VGPU_STRICT=1", queue_fails, LDS_NOT_ASKED_FOR, PASSES, "kernel write_lds: *LDS"},
    {"20 a write past LDS is dropped", "", overrun_lds, 0, PASSES, NULL},
    {"20 scratch that it did not ask for", "", queue_fails, SCRATCH_NOT_ASKED_FOR, PASSES, "small_scratch: *scratch"},
    {"20 a read past scratch goes on", "", read_past_scratch, false, PASSES, NULL},
    {"20 it stops a strict run", "VGPU_STRICT=1", read_past_scratch, true, PASSES, "read_past_scratch: scratch read"},
    {"21 a trap stops one queue", "", queue_fails, TRAP, PASSES, "kernel trap: s_trap 2"},
    {"21 a trap on an older driver", "VGPU_KFD_VERSION=1.11", queue_fails, TRAP, PASSES, "s_trap 2"},
    {"21 an illegal instruction", "", queue_fails, ILLEGAL_INSTRUCTION, PASSES, "kernel illegal: *ffffffff"},
    {"21 a fault freezes its GPU alone", "VGPU_GPUS=2", fault_freezes_its_gpu_alone, 0, PASSES, WRITE_FAULT},
    {"21 a device is lost", "VGPU_GPUS=2;VGPU_LOSE_DEVICE=2", device_is_lost, 0, PASSES, "GPU 0 is lost"},
};
/* clang-format on */

int main(int argc, char **argv)
{
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios));
}
