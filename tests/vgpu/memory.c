/* Copies, peers, sharing between processes, large and virtual memory, on each kind of machine (rule 24). */
#include "bench.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define NO_SIGNAL ((hsa_signal_t){0})

static void fill(uint32_t *words, uint32_t value)
{
    run(dispatch("fill", 1, (struct arguments){.out = words, .value = value}));
}

static bool gpu_reads(const uint32_t *words, uint32_t value)
{
    uint32_t *result = host_memory(KIB);
    run(dispatch("copy", 1, (struct arguments){.out = result, .in = words}));
    return all_equal(result, GROUP_SIZE, value);
}

static uint8_t *numbered_bytes(size_t size)
{
    uint8_t *bytes = (uint8_t *)host_memory(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = i % 251;
    return bytes;
}

/* Up, across the device and down, at odd addresses, and in more than one packet of 4 MiB. */
static void copies_arrive(int variant)
{
    const size_t size = (5 * MIB) + 3;

    (void)variant;
    bench_start();
    uint8_t *source = numbered_bytes(size);
    uint8_t *first = (uint8_t *)device_memory(6 * MIB);
    uint8_t *second = (uint8_t *)device_memory(6 * MIB);
    uint8_t *result = (uint8_t *)host_memory(6 * MIB);
    hsa_signal_t up = start_copy(first + 4, source, size, NO_SIGNAL);
    hsa_signal_t across = start_copy(second + 4, first + 4, size, up);
    hsa_signal_t odd = start_copy(second + 4 + size, first + 4, 1001, across);
    wait_for(start_copy(result, second + 4, size + 1001, odd));
    REQUIRE(memcmp(result, source, size) == 0 && memcmp(result + size, source, 1001) == 0 && result[size + 1001] == 0);

    MUST(hsa_amd_memory_fill(first + 8, 0xabcd0123, 5000));
    wait_for(start_copy(result, first + 4, 20008, NO_SIGNAL));
    REQUIRE(all_equal((uint32_t *)result + 1, 5000, 0xabcd0123));
    REQUIRE(memcmp(result, source, 4) == 0 && memcmp(result + 20004, source + 20004, 4) == 0);
}

static void sdma_ring_wraps(int variant)
{
    (void)variant;
    bench_start();
    uint32_t *device = device_memory(KIB);
    uint32_t *host = host_memory(KIB);
    hsa_signal_t done = new_signal(20000);
    host[0] = 42;
    for (int i = 0; i < 20000; i++)
        MUST(hsa_amd_memory_async_copy(device + (i % GROUP_SIZE), bench.gpu->agent, host, bench.cpu, 4, 0, NULL, done));
    wait_for(done);
    REQUIRE(gpu_reads(device, 42));
}

static void rectangle_arrives(int variant)
{
    const hsa_dim3_t from = {3, 2, 1};
    const hsa_dim3_t to = {1, 1, 2};
    const hsa_dim3_t extent = {13, 5, 3};

    (void)variant;
    bench_start();
    uint8_t *source = numbered_bytes(4 * KIB);
    uint8_t *destination = (uint8_t *)device_memory(4 * KIB);
    uint8_t expected[4 * KIB] = {0};
    hsa_signal_t done = new_signal(1);
    memset(destination, 0, sizeof(expected));
    MUST(hsa_amd_memory_async_copy_rect(&(hsa_pitched_ptr_t){destination, 20, 200}, &to,
                                        &(hsa_pitched_ptr_t){source, 32, 320}, &from, &extent, bench.gpu->agent,
                                        hsaHostToDevice, 0, NULL, done));
    wait_for(done);
    for (size_t z = 0; z < extent.z; z++) {
        for (size_t y = 0; y < extent.y; y++)
            memcpy(expected + ((to.z + z) * 200) + ((to.y + y) * 20) + to.x,
                   source + ((from.z + z) * 320) + ((from.y + y) * 32) + from.x, extent.x);
    }
    REQUIRE(memcmp(destination, expected, sizeof(expected)) == 0);
}

static void peers(int link_type)
{
    hsa_amd_memory_pool_access_t access;
    hsa_amd_memory_pool_link_info_t links[4];

    bench_start();
    hsa_agent_t last = bench.gpus[bench.gpu_count - 1].agent;
    MUST(hsa_amd_agent_memory_pool_get_info(last, bench.gpu->vram, HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS, &access));
    REQUIRE((access == HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED) == (link_type < 0));
    if (link_type < 0)
        return;
    MUST(hsa_amd_agent_memory_pool_get_info(last, bench.gpu->vram, HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO, links));
    REQUIRE((int)links[0].link_type == link_type);

    uint32_t *near = device_memory(KIB);
    fill(near, 11);
    MUST(hsa_amd_agents_allow_access(1, &last, NULL, near));
    bench_use(bench.gpu_count - 1);
    REQUIRE(gpu_reads(near, 11));

    uint32_t *far = device_memory(KIB);
    MUST(hsa_amd_agents_allow_access(1, &bench.gpus[0].agent, NULL, far));
    wait_for(start_copy(far, near, KIB, NO_SIGNAL));
    REQUIRE(gpu_reads(far, 11));
}

static void link_has_atomics(int expected)
{
    hsa_amd_memory_pool_link_info_t links[4];
    bench_start();
    MUST(hsa_amd_agent_memory_pool_get_info(bench.gpu->agent, bench.host, HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO,
                                            links));
    REQUIRE(links[0].atomic_support_64bit == expected);
}

static void large_buffer_is_sparse(int variant)
{
    void *too_much = NULL;
    unsigned char resident = 1;

    (void)variant;
    bench_start();
    uint32_t *words = device_memory(5 * GIB);
    uint32_t *beyond = words + (4 * GIB / sizeof(*words));
    fill(words, 1);
    fill(beyond, 2);
    REQUIRE(gpu_reads(words, 1) && gpu_reads(beyond, 2));
    REQUIRE(mincore(words + (GIB / sizeof(*words)), 1, &resident) == 0 && !(resident & 1));
    REQUIRE(hsa_amd_memory_pool_allocate(bench.gpu->vram, 2 * GIB, 0, &too_much) == HSA_STATUS_ERROR_OUT_OF_RESOURCES);
    MUST(hsa_amd_memory_pool_free(words));
    device_memory(5 * GIB);
}

static void transfer(int socket, void *sent, void *received, size_t size)
{
    REQUIRE(!sent || write(socket, sent, size) == (ssize_t)size);
    REQUIRE(!received || read(socket, received, size) == (ssize_t)size);
}

static void import_memory(int socket)
{
    hsa_amd_ipc_memory_t handle;
    void *shared = NULL;
    char turn = 0;

    bench_start();
    bench_use(bench.gpu_count - 1);
    transfer(socket, NULL, &handle, sizeof(handle));
    MUST(hsa_amd_ipc_memory_attach(&handle, 4 * MIB, 1, &bench.gpu->agent, &shared));
    REQUIRE(gpu_reads(shared, 21));
    fill(shared, 22);
    transfer(socket, &turn, &turn, 1);
    /* The exporter has freed it by now. */
    REQUIRE(gpu_reads(shared, 22));
    MUST(hsa_amd_ipc_memory_detach(shared));
    exit(PASSES);
}

static void processes_share_memory(int variant)
{
    hsa_amd_ipc_memory_t handle;
    int sockets[2];
    char turn = 0;

    (void)variant;
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
    pid_t child = fork();
    close(sockets[child != 0]);
    if (child == 0)
        import_memory(sockets[1]);

    bench_start();
    uint32_t *words = device_memory(4 * MIB);
    fill(words, 21);
    MUST(hsa_amd_ipc_memory_create(words, 4 * MIB, &handle));
    transfer(sockets[0], &handle, NULL, sizeof(handle));
    transfer(sockets[0], NULL, &turn, 1);
    REQUIRE(gpu_reads(words, 22));
    MUST(hsa_amd_memory_pool_free(words));
    transfer(sockets[0], &turn, NULL, 1);
    REQUIRE(status_of(child) == PASSES);
}

static void stale_handle_is_refused(int variant)
{
    hsa_amd_ipc_memory_t handle;
    void *shared = NULL;

    (void)variant;
    bench_start();
    uint32_t *words = device_memory(4 * MIB);
    MUST(hsa_amd_ipc_memory_create(words, 4 * MIB, &handle));
    MUST(hsa_amd_memory_pool_free(words));
    device_memory(4 * MIB);
    REQUIRE(hsa_amd_ipc_memory_attach(&handle, 4 * MIB, 1, &bench.gpu->agent, &shared) != HSA_STATUS_SUCCESS);
}

/* ROCr 6's virtual memory calls, which the oldest headers that we build with lack. */
struct access {
    hsa_access_permission_t permission;
    hsa_agent_t agent;
};
#define CALL(name, parameters) ((hsa_status_t(*) parameters)newer_function("hsa_amd_vmem_" name))

static uint32_t *map_handle(uint64_t handle, hsa_access_permission_t permission)
{
    void *address = NULL;
    MUST(CALL("address_reserve", (void **, size_t, uint64_t, uint64_t))(&address, 2 * MIB, 0, 0));
    MUST(CALL("map", (void *, size_t, size_t, uint64_t, uint64_t))(address, 2 * MIB, 0, handle, 0));
    MUST(CALL("set_access", (void *, size_t, const struct access *, size_t))(
        address, 2 * MIB, &(struct access){permission, bench.gpu->agent}, 1));
    return address;
}

enum vmm_mistake {
    AFTER_UNMAP = HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT,
    READ_ONLY = HSA_AMD_MEMORY_FAULT_READ_ONLY,
};

static void require_write_faults(uint32_t *words, uint32_t reason)
{
    submit(bench.queue, dispatch("fill", 1, (struct arguments){.out = words}));
    const hsa_amd_gpu_memory_fault_info_t *fault = &wait_for_system_event()->memory_fault;
    REQUIRE(fault->fault_reason_mask == (reason | HSA_AMD_MEMORY_FAULT_READ_ONLY));
    REQUIRE(fault->agent.handle == bench.gpu->agent.handle);
}

/* One buffer at two addresses: on its own GPU, and through a dma-buf on the last. */
static void virtual_memory(int mistake)
{
    uint64_t handle = 0;
    uint64_t imported = 0;
    int descriptor = -1;

    bench_start();
    MUST(CALL("handle_create", (hsa_amd_memory_pool_t, size_t, int, uint64_t, uint64_t *))(bench.gpu->vram, 2 * MIB, 1,
                                                                                           0, &handle));
    uint32_t *first = map_handle(handle, HSA_ACCESS_PERMISSION_RW);
    fill(first, 31);
    MUST(CALL("export_shareable_handle", (int *, uint64_t, uint64_t))(&descriptor, handle, 0));
    MUST(CALL("import_shareable_handle", (int, uint64_t *))(descriptor, &imported));
    bench_use(bench.gpu_count - 1);
    uint32_t *second = map_handle(imported, HSA_ACCESS_PERMISSION_RO);
    REQUIRE(gpu_reads(second, 31));
    /* It is writable until then: ROCr maps through libdrm's amdgpu_bo_va_op(), which drops the permissions. */
    MUST(CALL("unmap", (void *, size_t))(second, 2 * MIB));
    require_write_faults(second, mistake);
}

static uint64_t svm_attribute(void *address, size_t size, hsa_amd_svm_attribute_t attribute)
{
    hsa_amd_svm_attribute_pair_t pair = {attribute, 0};
    MUST(hsa_amd_svm_attributes_get(address, size, &pair, 1));
    return pair.value;
}

static void shared_virtual_memory(int variant)
{
    (void)variant;
    bench_start();
    uint32_t *words = mmap(NULL, 64 * KIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint32_t *half = words + (8 * KIB);
    hsa_amd_svm_attribute_pair_t access = {HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE, bench.gpu->agent.handle};
    hsa_amd_svm_attribute_pair_t advice = {HSA_AMD_SVM_ATTRIB_READ_MOSTLY, true};
    hsa_signal_t prefetched = new_signal(1);

    MUST(hsa_amd_svm_attributes_set(words, 64 * KIB, &access, 1));
    MUST(hsa_amd_svm_attributes_set(half, 32 * KIB, &advice, 1));
    REQUIRE(svm_attribute(half, 32 * KIB, HSA_AMD_SVM_ATTRIB_READ_MOSTLY));
    REQUIRE(!svm_attribute(words, 64 * KIB, HSA_AMD_SVM_ATTRIB_READ_MOSTLY));
    MUST(hsa_amd_svm_prefetch_async(words, 4 * KIB, bench.gpu->agent, 0, NULL, prefetched));
    wait_for(prefetched);
    REQUIRE(svm_attribute(words, 4 * KIB, HSA_AMD_SVM_ATTRIB_PREFETCH_LOCATION) == bench.gpu->agent.handle);

    fill(half - (GROUP_SIZE / 2), 41);
    REQUIRE(all_equal(half - (GROUP_SIZE / 2), GROUP_SIZE, 41));
    MUST(munmap(half, 32 * KIB));
    fill(words, 42);
    require_write_faults(half, HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT);
}

/* These two race the host against a kernel, so they can fail only while each has a core. */
#define RACE_ROUNDS 200000U

/* With sequentially consistent atomics, two sides that each store and then load cannot both miss the other's store. */
static void loads_follow_earlier_stores(int variant)
{
    const uint32_t host_rounds = 10 * RACE_ROUNDS;

    (void)variant;
    bench_start();
    uint32_t *counts = host_memory(KIB);
    uint32_t *kernel_saw = host_memory((RACE_ROUNDS + 1) * sizeof(uint32_t));
    uint32_t *host_saw = host_memory((host_rounds + 1) * sizeof(uint32_t));
    hsa_signal_t done =
        submit(bench.queue, dispatch("store_then_load", 1, (struct arguments){kernel_saw, counts, RACE_ROUNDS}));

    wait_for_word(counts, 1);
    for (uint32_t count = 1; count <= host_rounds; count++) {
        __atomic_store_n(counts + OTHER_COUNT, count, __ATOMIC_SEQ_CST);
        host_saw[count] = __atomic_load_n(counts, __ATOMIC_SEQ_CST);
    }
    wait_for(done);
    for (uint32_t count = 1; count <= RACE_ROUNDS; count++) {
        uint32_t missed = kernel_saw[count] + 1;
        REQUIRE(missed > host_rounds || host_saw[missed] >= count);
    }
}

/* rocPRIM's scans keep a flag and a value in 16 bytes, and count on one load to get both from the same store. */
static void wide_loads_are_whole(int variant)
{
    typedef uint32_t four_words __attribute__((vector_size(16)));

    (void)variant;
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("avx"))
        return; /* Earlier processors do not promise to move 16 bytes at once. */
#endif
    bench_start();
    uint32_t *words = host_memory(KIB);
    uint32_t *torn = host_memory(KIB);
    hsa_signal_t done =
        submit(bench.queue, dispatch("load_four_words", 1, (struct arguments){torn, words, 2 * RACE_ROUNDS}));

    for (uint32_t count = 0; count % 1024 || hsa_signal_load_scacquire(done) != 0; count++)
        *(volatile four_words *)words = (four_words){count, count, count, count};
    REQUIRE(*torn == 0);
}

/* clang-format off */
static const struct scenario scenarios[] = {
    {"copies", "", copies_arrive, 0, PASSES, NULL},
    {"copies with execution off", "VGPU_EXECUTE=0", copies_arrive, 0, PASSES, NULL},
    {"copies on gfx1030", "VGPU_ARCH=gfx1030", copies_arrive, 0, PASSES, NULL},
    {"copies on gfx942", "VGPU_ARCH=gfx942", copies_arrive, 0, PASSES, NULL},
    {"copies on gfx1201", "VGPU_ARCH=gfx1201", copies_arrive, 0, PASSES, NULL},
    {"copies with a small BAR", "VGPU_PROFILE=small-bar", copies_arrive, 0, PASSES, NULL},
    {"copies without SDMA", "VGPU_PROFILE=no-sdma;VGPU_STRICT=1", copies_arrive, 0, PASSES, NULL},
    {"copies without atomics", "VGPU_PROFILE=no-atomics", copies_arrive, 0, PASSES, NULL},
    {"the SDMA ring wraps", "", sdma_ring_wraps, 0, PASSES, NULL},
    {"a rectangle", "", rectangle_arrives, 0, PASSES, NULL},
    {"a rectangle on gfx1201", "VGPU_ARCH=gfx1201", rectangle_arrives, 0, PASSES, NULL},
    {"eight peers on PCIe", "VGPU_GPUS=8", peers, HSA_AMD_LINK_INFO_TYPE_PCIE, PASSES, NULL},
    {"peers on xGMI", "VGPU_GPUS=3;VGPU_PROFILE=xgmi;VGPU_STRICT=1", peers, HSA_AMD_LINK_INFO_TYPE_XGMI, PASSES, NULL},
    {"no peers with a small BAR", "VGPU_GPUS=2;VGPU_PROFILE=small-bar", peers, -1, PASSES, NULL},
    {"the link has atomics", "", link_has_atomics, true, PASSES, NULL},
    {"the link has none", "VGPU_PROFILE=no-atomics", link_has_atomics, false, PASSES, NULL},
    {"a load follows an earlier store", "", loads_follow_earlier_stores, 0, PASSES, NULL},
    {"it does on gfx1030", "VGPU_ARCH=gfx1030", loads_follow_earlier_stores, 0, PASSES, NULL},
    {"it does without vectors", "VGPU_AVX2=0", loads_follow_earlier_stores, 0, PASSES, NULL},
    {"a load of 16 bytes is whole", "", wide_loads_are_whole, 0, PASSES, NULL},
    {"it is without vectors", "VGPU_AVX2=0", wide_loads_are_whole, 0, PASSES, NULL},
    {"a large buffer is sparse", "VGPU_VRAM=6G", large_buffer_is_sparse, 0, PASSES, NULL},
    {"processes share memory", "", processes_share_memory, 0, PASSES, NULL},
    {"they share it across GPUs", "VGPU_GPUS=2;VGPU_STRICT=1", processes_share_memory, 0, PASSES, NULL},
    {"they share it as a dma-buf", "HSA_ENABLE_IPC_MODE_LEGACY=0", processes_share_memory, 0, PASSES, NULL},
    {"a stale handle is refused", "", stale_handle_is_refused, 0, PASSES, NULL},
    {"virtual memory is unmapped", "", virtual_memory, AFTER_UNMAP, PASSES, "memory fault"},
    {"virtual memory is unmapped on a peer", "VGPU_GPUS=2", virtual_memory, AFTER_UNMAP, PASSES, "GPU 1, *memory fault"},
    {"shared virtual memory", "VGPU_PROFILE=svm", shared_virtual_memory, 0, PASSES, "memory fault"},
};
/* clang-format on */

int main(int argc, char **argv)
{
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios));
}
