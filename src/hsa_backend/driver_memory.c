#include "hsa_backend/driver_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "hsa_backend/topology.h"
#include "util/log.h"

struct allocate_request {
    uint64_t address, size, memory, host_offset;
    uint32_t gpu, flags;
};

struct map_request {
    uint64_t memory, gpus;
    uint32_t count, done;
};

#define ALLOCATE_MEMORY _IOWR('K', 0x16, struct allocate_request)
#define FREE_MEMORY _IOW('K', 0x17, uint64_t)
#define MAP_MEMORY _IOWR('K', 0x18, struct map_request)
#define UNMAP_MEMORY _IOWR('K', 0x19, struct map_request)

#define MEMORY_ON_DEVICE (1U << 0)
#define MEMORY_NO_SUBSTITUTE (1U << 28)
#define MEMORY_BEHIND_BAR (1U << 29)
#define MEMORY_WRITABLE (1U << 31)

/* A GPU needs fewer page table entries for memory that is aligned to this. */
#define LARGE_PAGE (2 * MIB)

/* Constant once open_driver() has run. */
static int driver;
static uint32_t gpu_ids[HB_MAX_AGENTS];

static void open_driver(void)
{
    /* The driver knows a process by its address space, so this descriptor reaches the GPUs that ROCt has set up. */
    driver = open("/dev/kfd", O_RDWR | O_CLOEXEC);
    for (unsigned i = 0; i < hb_agent_count && driver >= 0; i++)
        gpu_ids[i] = topology_gpu_id(&hb_agents[i].info);
}

bool driver_memory_works(const struct hb_agent *agent)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_driver);
    /* GPUs before gfx9 have 40 bits of address, and APUs that go through the IOMMU keep device memory apart. */
    return gpu_ids[agent->index] && agent->info.major >= 9 && !agent->info.integrated;
}

void *driver_memory_reserve(size_t size)
{
    char *padded = mmap(NULL, size + LARGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (padded == MAP_FAILED)
        return NULL;
    size_t before = align_up((uintptr_t)padded, LARGE_PAGE) - (uintptr_t)padded;
    if (before)
        munmap(padded, before);
    munmap(padded + before + size, LARGE_PAGE - before);
    return padded + before;
}

static bool ask_driver(unsigned long command, void *request)
{
    int result = 0;
    do
        result = ioctl(driver, command, request);
    while (result != 0 && (errno == EINTR || errno == EAGAIN));
    return result == 0;
}

static bool change_mappings(unsigned long command, uint64_t memory, hb_agent_set users)
{
    uint32_t gpus[HB_MAX_AGENTS];
    struct map_request request = {.memory = memory, .gpus = (uintptr_t)gpus};
    for (; users; users &= users - 1)
        gpus[request.count++] = gpu_ids[__builtin_ctzll(users)];
    return ask_driver(command, &request);
}

/* ROCr keeps some freed device memory for itself, and lets go of it only when an allocation of its own fails. */
static void make_rocr_give_back(struct hb_agent *agent)
{
    void *memory = NULL;
    if (hb_memory_allocate(agent, HB_MEMORY_DEVICE, agent->info.memory_size, 0, &memory) == HB_OK)
        hb_memory_free(memory);
}

enum hb_status driver_memory_allocate(struct hb_agent *agent, hb_agent_set users, void *address, size_t size,
                                      uint64_t *memory)
{
    const struct allocate_request wanted = {
        .address = (uintptr_t)address,
        .size = size,
        .gpu = gpu_ids[agent->index],
        .flags =
            MEMORY_ON_DEVICE | MEMORY_NO_SUBSTITUTE | MEMORY_WRITABLE | (agent->info.large_bar ? MEMORY_BEHIND_BAR : 0),
    };
    struct allocate_request request = wanted;
    if (!ask_driver(ALLOCATE_MEMORY, &request)) {
        make_rocr_give_back(agent);
        request = wanted;
        if (!ask_driver(ALLOCATE_MEMORY, &request))
            return HB_NO_MEMORY;
    }
    if (change_mappings(MAP_MEMORY, request.memory, users)) {
        *memory = request.memory;
        return HB_OK;
    }
    log_error("the driver cannot map %zu bytes at %p: %s", size, address, strerror(errno));
    driver_memory_free(users, request.memory);
    return HB_NO_MEMORY;
}

void driver_memory_free(hb_agent_set users, uint64_t memory)
{
    /* The driver frees nothing that is mapped. One GPU at a time, since it stops at the first that has no mapping. */
    for (; users; users &= users - 1)
        change_mappings(UNMAP_MEMORY, memory, users & -users);
    if (!ask_driver(FREE_MEMORY, &memory))
        log_error("the driver cannot free device memory: %s", strerror(errno));
}
