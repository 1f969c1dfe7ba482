/* The floor: the same work written straight on ROCr, for one thread and one kernel, with no argument checked. */
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <inttypes.h>
#include <string.h>

#include "bench.h"
#include "codeobj/codeobj.h"
#include "common/kernels.h"

#define CHECK(call) check_hsa(call, #call)

enum {
    /* More than hip-bench has in flight, so a slot's kernel has always ended when the slot comes round again. */
    QUEUE_PACKETS = 1024,
};

struct kernel_arguments {
    _Alignas(128) unsigned *counter;
    unsigned step;
    uint64_t index;
};

static hsa_agent_t cpu, gpu;
static hsa_amd_memory_pool_t kernarg_pool, device_pool;
static hsa_queue_t *queue;
static hsa_signal_t done;
static uint64_t kernel;
static struct kernel_arguments *argument_ring;
static unsigned *counter;
static void *allocation;

static inline void check_hsa(hsa_status_t status, const char *call)
{
    if (__builtin_expect(status != HSA_STATUS_SUCCESS, 0))
        bench_fail("%s gave status %#x", call, status);
}

static hsa_status_t take_agent(hsa_agent_t agent, void *unused)
{
    (void)unused;
    hsa_device_type_t type;
    CHECK(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
    if (type == HSA_DEVICE_TYPE_CPU && !cpu.handle)
        cpu = agent;
    if (type == HSA_DEVICE_TYPE_GPU && !gpu.handle)
        gpu = agent;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t take_pool(hsa_amd_memory_pool_t pool, void *taken)
{
    hsa_amd_segment_t segment;
    uint32_t flags = 0;
    uint32_t wanted = taken == &kernarg_pool ? HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT
                                             : HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED;
    CHECK(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment));
    if (segment == HSA_AMD_SEGMENT_GLOBAL)
        CHECK(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags));
    if (flags & wanted)
        *(hsa_amd_memory_pool_t *)taken = pool;
    return HSA_STATUS_SUCCESS;
}

static void *allocate_shared(size_t size)
{
    void *memory;
    CHECK(hsa_amd_memory_pool_allocate(kernarg_pool, size, 0, &memory));
    CHECK(hsa_amd_agents_allow_access(1, &gpu, NULL, memory));
    return memset(memory, 0, size);
}

static void load_kernel(void)
{
    hsa_isa_t isa;
    char isa_name[256] = "";
    struct co_image image;
    struct co_error error;
    CHECK(hsa_agent_get_info(gpu, HSA_AGENT_INFO_ISA, &isa));
    CHECK(hsa_isa_get_info_alt(isa, HSA_ISA_INFO_NAME, isa_name));
    if (co_select(tool_kernels, CO_SIZE_UNKNOWN, isa_name, false, &image, &error) != CO_OK)
        bench_fail("%s", error.text);

    hsa_code_object_reader_t reader;
    hsa_executable_t executable;
    hsa_executable_symbol_t symbol;
    CHECK(hsa_code_object_reader_create_from_memory(image.data, image.size, &reader));
    CHECK(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL, &executable));
    CHECK(hsa_executable_load_agent_code_object(executable, gpu, reader, NULL, NULL));
    CHECK(hsa_executable_freeze(executable, NULL));
    CHECK(hsa_executable_get_symbol_by_name(executable, "count_launch.kd", &gpu, &symbol));
    CHECK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel));
}

static inline void dispatch(unsigned step, hsa_signal_t completion)
{
    uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
    while (index - hsa_queue_load_read_index_scacquire(queue) >= QUEUE_PACKETS - 1)
        ;
    struct kernel_arguments *arguments = &argument_ring[index % QUEUE_PACKETS];
    arguments->counter = counter;
    arguments->step = step;
    arguments->index = 0;

    hsa_kernel_dispatch_packet_t *packet = (hsa_kernel_dispatch_packet_t *)queue->base_address + index % QUEUE_PACKETS;
    packet->workgroup_size_x = packet->workgroup_size_y = packet->workgroup_size_z = 1;
    packet->grid_size_x = packet->grid_size_y = packet->grid_size_z = 1;
    packet->private_segment_size = packet->group_segment_size = 0;
    packet->reserved0 = 0;
    packet->reserved2 = 0;
    packet->kernel_object = kernel;
    packet->kernarg_address = arguments;
    packet->completion_signal = completion;

    /* System scope costs the host nothing more, and is right on every family. */
    uint32_t header = HSA_PACKET_TYPE_KERNEL_DISPATCH | 1U << HSA_PACKET_HEADER_BARRIER |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
    __atomic_store_n((uint32_t *)packet, header | 1U << 16, __ATOMIC_RELEASE);
    hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t)index);
}

static void launch(void)
{
    dispatch(1, (hsa_signal_t){0});
}

static void run_and_wait(unsigned step)
{
    hsa_signal_silent_store_relaxed(done, 1);
    dispatch(step, done);
    while (hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX, HSA_WAIT_STATE_BLOCKED) > 0)
        ;
}

static void launch_and_wait(void)
{
    run_and_wait(1);
}

static void drain(void)
{
    run_and_wait(0);
}

static void verify_launches(uint64_t launches)
{
    if (*counter != launches)
        bench_fail("the GPU ran %u of %" PRIu64 " kernels", *counter, launches);
    *counter = 0;
}

static void allocate_page(void)
{
    CHECK(hsa_amd_memory_pool_allocate(device_pool, 4096, 0, &allocation));
}

static void allocate_and_free(void)
{
    allocate_page();
    CHECK(hsa_amd_memory_pool_free(allocation));
}

static const char *start(void)
{
    static char name[64];
    CHECK(hsa_init());
    CHECK(hsa_iterate_agents(take_agent, NULL));
    if (!gpu.handle)
        bench_fail("there is no GPU");
    CHECK(hsa_amd_agent_iterate_memory_pools(cpu, take_pool, &kernarg_pool));
    CHECK(hsa_amd_agent_iterate_memory_pools(gpu, take_pool, &device_pool));
    CHECK(hsa_queue_create(gpu, QUEUE_PACKETS, HSA_QUEUE_TYPE_MULTI, NULL, NULL, UINT32_MAX, UINT32_MAX, &queue));
    if (queue->size != QUEUE_PACKETS)
        bench_fail("the queue has %u packets", queue->size);
    CHECK(hsa_signal_create(0, 0, NULL, &done));
    argument_ring = allocate_shared(QUEUE_PACKETS * sizeof(*argument_ring));
    counter = allocate_shared(sizeof(*counter));
    load_kernel();

    launch_and_wait();
    verify_launches(1);
    CHECK(hsa_agent_get_info(gpu, HSA_AGENT_INFO_NAME, name));
    return name;
}

static const struct bench_work rows[] = {
    {"launch", .call = launch, drain, verify_launches},
    {"module-launch", .call = launch, drain, verify_launches},
    {"module-launch-packed", .call = launch, drain, verify_launches},
    {"launch-sync", .call = launch_and_wait, .verify = verify_launches},
    {"malloc-free", allocate_page, .call = allocate_and_free},
    {0},
};
static const struct bench_work *const tables[] = {rows, NULL};

__attribute__((visibility("default"))) const struct bench_module bench_module = {start, tables};
