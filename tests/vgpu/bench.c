#include "bench.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNARG_BYTES 512

struct bench bench;

static hsa_status_t choose_pool(hsa_amd_memory_pool_t pool, void *owner)
{
    hsa_amd_segment_t segment = HSA_AMD_SEGMENT_GROUP;
    uint32_t flags = 0;
    uint32_t wanted = owner == &bench.host ? HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT
                                           : HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED;

    hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment);
    hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags);
    if (segment == HSA_AMD_SEGMENT_GLOBAL && (flags & wanted))
        *(hsa_amd_memory_pool_t *)owner = pool;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t add_agent(hsa_agent_t agent, void *unused)
{
    hsa_device_type_t type = HSA_DEVICE_TYPE_CPU;

    (void)unused;
    MUST(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
    if (type == HSA_DEVICE_TYPE_CPU) {
        bench.cpu = agent;
        return hsa_amd_agent_iterate_memory_pools(agent, choose_pool, &bench.host);
    }
    struct bench_gpu *gpu = &bench.gpus[bench.gpu_count++];
    gpu->agent = agent;
    return hsa_amd_agent_iterate_memory_pools(agent, choose_pool, &gpu->vram);
}

static hsa_status_t note_system_event(const hsa_amd_event_t *event, void *unused)
{
    (void)unused;
    bench.event = *event;
    bench.has_event = true;
    return HSA_STATUS_SUCCESS;
}

static void note_queue_error(hsa_status_t status, hsa_queue_t *queue, void *unused)
{
    (void)queue;
    (void)unused;
    bench.queue_error = status;
}

static void load_kernels(struct bench_gpu *gpu)
{
    char name[64];
    char path[4096];
    hsa_code_object_reader_t reader;

    MUST(hsa_agent_get_info(gpu->agent, HSA_AGENT_INFO_NAME, name));
    snprintf(path, sizeof(path), "%s/%s.co", KERNEL_FOLDER, bench.code_target ? bench.code_target : name);
    MUST(hsa_code_object_reader_create_from_file(open(path, O_RDONLY), &reader));
    MUST(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL, &gpu->executable));
    MUST(hsa_executable_load_agent_code_object(gpu->executable, gpu->agent, reader, NULL, NULL));
    MUST(hsa_executable_freeze(gpu->executable, NULL));
}

void bench_use(size_t gpu)
{
    REQUIRE(gpu < bench.gpu_count);
    bench.gpu = &bench.gpus[gpu];
    if (!bench.gpu->queue) {
        load_kernels(bench.gpu);
        bench.gpu->queue = new_queue();
    }
    bench.queue = bench.gpu->queue;
}

void bench_start(void)
{
    const char *arch = getenv("VGPU_ARCH");
    if (arch && strcmp(arch, "gfx90a") != 0 && strcmp(arch, "gfx1030") != 0)
        newer_function("hsa_amd_vmem_address_reserve_align");
    MUST(hsa_init());
    MUST(hsa_iterate_agents(add_agent, NULL));
    MUST(hsa_amd_register_system_event_handler(note_system_event, NULL));
    bench_use(0);
}

hsa_queue_t *new_queue(void)
{
    hsa_queue_t *queue = NULL;
    MUST(hsa_queue_create(bench.gpu->agent, RING_PACKETS, HSA_QUEUE_TYPE_MULTI, note_queue_error, NULL, 0, 0, &queue));
    return queue;
}

hsa_signal_t new_signal(hsa_signal_value_t value)
{
    hsa_signal_t signal;
    MUST(hsa_signal_create(value, 0, NULL, &signal));
    return signal;
}

uint32_t *host_memory(size_t bytes)
{
    hsa_agent_t agents[COUNT_OF(bench.gpus)];
    void *memory = NULL;

    for (size_t i = 0; i < bench.gpu_count; i++)
        agents[i] = bench.gpus[i].agent;
    MUST(hsa_amd_memory_pool_allocate(bench.host, bytes, 0, &memory));
    MUST(hsa_amd_agents_allow_access(bench.gpu_count, agents, NULL, memory));
    return memory;
}

uint32_t *device_memory(size_t bytes)
{
    void *memory = NULL;
    MUST(hsa_amd_memory_pool_allocate(bench.gpu->vram, bytes, 0, &memory));
    return memory;
}

packet_t dispatch(const char *kernel, uint32_t groups, struct arguments arguments)
{
    char name[64];
    hsa_executable_symbol_t symbol;
    packet_t packet = {
        .header = HEADER(KERNEL_DISPATCH, 1, SYSTEM, SYSTEM),
        .setup = 1,
        .workgroup_size_x = GROUP_SIZE,
        .workgroup_size_y = 1,
        .workgroup_size_z = 1,
        .grid_size_x = groups * GROUP_SIZE,
        .grid_size_y = 1,
        .grid_size_z = 1,
        .kernarg_address = host_memory(KERNARG_BYTES),
        .completion_signal = new_signal(1),
    };

    snprintf(name, sizeof(name), "%s.kd", kernel);
    MUST(hsa_executable_get_symbol_by_name(bench.gpu->executable, name, &bench.gpu->agent, &symbol));
    MUST(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &packet.kernel_object));
    MUST(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE,
                                        &packet.private_segment_size));
    *(struct arguments *)packet.kernarg_address = arguments;
    return packet;
}

packet_t barrier(hsa_signal_t first, hsa_signal_t second)
{
    union {
        hsa_barrier_and_packet_t barrier;
        packet_t any;
    } packet = {.barrier = {.header = HEADER(BARRIER_AND, 1, SYSTEM, SYSTEM),
                            .dep_signal = {first, second},
                            .completion_signal = new_signal(1)}};
    return packet.any;
}

packet_t marker(void)
{
    return barrier((hsa_signal_t){0}, (hsa_signal_t){0});
}

packet_t *slot_at(hsa_queue_t *queue, uint64_t index)
{
    return (packet_t *)queue->base_address + (index % queue->size);
}

void write_body(packet_t *slot, const packet_t *packet)
{
    memcpy((uint32_t *)slot + 1, (const uint32_t *)packet + 1, sizeof(*packet) - sizeof(uint32_t));
}

void write_header(packet_t *slot, const packet_t *packet)
{
    __atomic_store_n((uint32_t *)slot, packet->header | (uint32_t)packet->setup << 16, __ATOMIC_RELEASE);
}

uint64_t publish(hsa_queue_t *queue, packet_t packet)
{
    uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
    write_body(slot_at(queue, index), &packet);
    write_header(slot_at(queue, index), &packet);
    return index;
}

hsa_signal_t submit(hsa_queue_t *queue, packet_t packet)
{
    while (hsa_queue_load_write_index_relaxed(queue) - hsa_queue_load_read_index_scacquire(queue) >= queue->size - 1)
        sleep_milliseconds(1);
    hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t)publish(queue, packet));
    return packet.completion_signal;
}

void wait_for(hsa_signal_t signal)
{
    while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX, HSA_WAIT_STATE_BLOCKED) > 0)
        continue;
}

void run(packet_t packet)
{
    wait_for(submit(bench.queue, packet));
}

hsa_signal_t close_gate(hsa_queue_t *queue)
{
    hsa_signal_t gate = new_signal(1);
    submit(queue, barrier(gate, (hsa_signal_t){0}));
    return gate;
}

void let_device_look(void)
{
    hsa_queue_t *queue = new_queue();
    /* The device may find the first marker midway through its round of the queues. Two span a whole round. */
    wait_for(submit(queue, marker()));
    wait_for(submit(queue, marker()));
    MUST(hsa_queue_destroy(queue));
}

void wait_for_word(const uint32_t *word, uint32_t least)
{
    while (__atomic_load_n(word, __ATOMIC_ACQUIRE) < least)
        sleep_milliseconds(1);
}

static hsa_agent_t owner_of(const void *pointer)
{
    hsa_amd_pointer_info_t information = {.size = sizeof(information)};
    MUST(hsa_amd_pointer_info((void *)pointer, &information, NULL, NULL, NULL));
    return information.agentOwner;
}

hsa_signal_t start_copy(void *destination, const void *source, size_t bytes, hsa_signal_t dependency)
{
    hsa_signal_t done = new_signal(1);
    MUST(hsa_amd_memory_async_copy(destination, owner_of(destination), source, owner_of(source), bytes,
                                   dependency.handle != 0, dependency.handle ? &dependency : NULL, done));
    return done;
}

bool all_equal(const uint32_t *words, size_t count, uint32_t value)
{
    for (size_t i = 0; i < count; i++) {
        if (__atomic_load_n(&words[i], __ATOMIC_RELAXED) != value)
            return false;
    }
    return true;
}

hsa_status_t wait_for_queue_error(void)
{
    while (bench.queue_error == HSA_STATUS_SUCCESS)
        sleep_milliseconds(1);
    return bench.queue_error;
}

const hsa_amd_event_t *wait_for_system_event(void)
{
    while (!bench.has_event)
        sleep_milliseconds(1);
    return &bench.event;
}

void *newer_function(const char *name)
{
    void *function = dlsym(RTLD_DEFAULT, name);
    if (!function)
        exit(SKIPPED);
    return function;
}
