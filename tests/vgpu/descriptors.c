/* What the virtual GPU costs a program in descriptors and memory, and what it bears of a program that closes them. */
#include "scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <hsakmt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* The driver's calls, as Linux 6.4 declares them. */
struct allocation {
    uint64_t address, size, handle, mmap_offset;
    uint32_t gpu_id, flags;
};

struct export
{
    uint64_t handle;
    uint32_t flags;
    int32_t descriptor;
};

#define ALLOCATE _IOWR('K', 0x16, struct allocation)
#define FREE _IOW('K', 0x17, uint64_t)
#define EXPORT_DMABUF _IOWR('K', 0x24, struct export)
#define WRITABLE_VRAM 0x80000001U
#define GPU_NODE 1

static void open_driver(void)
{
    HsaSystemProperties system;
    MUST(hsaKmtOpenKFD());
    MUST(hsaKmtAcquireSystemProperties(&system));
}

static uint32_t *vram(uint64_t size)
{
    void *memory = NULL;
    MUST(hsaKmtAllocMemory(GPU_NODE, size, (HsaMemFlags){.ui32 = {.NonPaged = 1, .HostAccess = 1}}, &memory));
    return memory;
}

static void buffers_take_no_descriptors(int limit)
{
    static uint32_t *buffers[2000];

    MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit, limit}));
    open_driver();
    for (uint32_t i = 0; i < COUNT_OF(buffers); i++) {
        buffers[i] = vram(4 * KIB);
        *buffers[i] = i;
    }
    for (uint32_t i = 0; i < COUNT_OF(buffers); i++)
        REQUIRE(*buffers[i] == i);
    int descriptor = open("/dev/null", O_RDONLY);
    REQUIRE(descriptor >= 0 && descriptor < 20);
}

static void files_may_be_limited(int variant)
{
    void *memory = NULL;

    (void)variant;
    MUST(setrlimit(RLIMIT_FSIZE, &(struct rlimit){16 * MIB, 16 * MIB}));
    open_driver();
    for (int i = 0; i < 10; i++)
        *vram(4 * MIB) = 1;
    REQUIRE(hsaKmtAllocMemory(GPU_NODE, 32 * MIB, (HsaMemFlags){.ui32.NonPaged = 1}, &memory) ==
            HSAKMT_STATUS_NO_MEMORY);
}

/* libhsakmt's own descriptors are low, and stay. */
static void other_descriptors_may_be_reused(int variant)
{
    struct stat status;
    int own_file = memfd_create("the program's", 0);

    (void)variant;
    open_driver();
    uint32_t *before = vram(MIB);
    *before = 7;
    for (int number = 100; number < 1024; number++)
        dup2(own_file, number);
    uint32_t *after = vram(MIB);
    *after = 8;
    REQUIRE(*before == 7);
    MUST(hsaKmtFreeMemory(before, MIB));
    REQUIRE(*after == 8 && fstat(own_file, &status) == 0 && status.st_size == 0);
    for (int number = 100; number < 1024; number++)
        REQUIRE(fcntl(number, F_GETFD) == 0);
}

/* What the host has given to the memory files of this process. */
static uint64_t bytes_held(void)
{
    struct stat status;
    uint64_t bytes = 0;
    for (int number = 100; number < 1024; number++)
        bytes += fstat(number, &status) == 0 ? status.st_blocks * 512 : 0;
    return bytes;
}

static void memory_costs_what_is_touched(int variant)
{
    (void)variant;
    open_driver();
    uint32_t *memory = vram(60 * GIB);
    memset(memory + (10 * GIB), 1, 16 * MIB);
    REQUIRE(bytes_held() >= 16 * MIB && bytes_held() < 24 * MIB);
    MUST(hsaKmtFreeMemory(memory, 60 * GIB));
    REQUIRE(bytes_held() < 4 * MIB);
}

static struct allocation allocate_directly(int driver, uint64_t size)
{
    char text[16] = "";
    FILE *file = fopen("/sys/class/kfd/kfd/topology/nodes/1/gpu_id", "r");
    REQUIRE(file && fgets(text, sizeof(text), file) && fclose(file) == 0);

    struct allocation allocation = {.size = size, .gpu_id = strtoul(text, NULL, 10), .flags = WRITABLE_VRAM};
    MUST(ioctl(driver, ALLOCATE, &allocation));
    return allocation;
}

static void closed_streams_stay_closed(int variant)
{
    (void)variant;
    MUST(close_range(0, 2, 0));
    int driver = open("/dev/kfd", O_RDWR);
    struct export export = {.handle = allocate_directly(driver, MIB).handle};
    MUST(ioctl(driver, EXPORT_DMABUF, &export));
    for (int stream = 0; stream <= 2; stream++)
        REQUIRE(fcntl(stream, F_GETFD) == -1 && errno == EBADF);

    /* As when libdrm has duplicated a node to a closed stdout. */
    REQUIRE(write(driver, "output", 6) == -1);
    allocate_directly(driver, MIB);
}

static void a_dmabuf_outlives_its_buffer(int variant)
{
    int driver = open("/dev/kfd", O_RDWR);
    struct allocation allocation = allocate_directly(driver, 16 * MIB);
    struct export export = {.handle = allocation.handle};

    (void)variant;
    uint8_t *bytes = mmap(NULL, 16 * MIB, PROT_WRITE, MAP_SHARED, driver, (off_t)allocation.mmap_offset);
    REQUIRE(bytes != MAP_FAILED);
    memset(bytes, 5, 16 * MIB);
    MUST(munmap(bytes, 16 * MIB));
    MUST(ioctl(driver, EXPORT_DMABUF, &export));
    MUST(ioctl(driver, FREE, &allocation.handle));

    REQUIRE(lseek(export.descriptor, 0, SEEK_END) == 16 * MIB && lseek(export.descriptor, 0, SEEK_SET) == 0);
    REQUIRE(mmap(NULL, 17 * MIB, PROT_READ, MAP_SHARED, export.descriptor, 0) == MAP_FAILED);
    bytes = mmap(NULL, 16 * MIB, PROT_READ, MAP_SHARED, export.descriptor, 0);
    MUST(close(export.descriptor));
    allocate_directly(driver, MIB);
    REQUIRE(bytes != MAP_FAILED && bytes[0] == 5 && bytes[(16 * MIB) - 1] == 5);

    MUST(munmap(bytes, 16 * MIB));
    allocate_directly(driver, MIB);
    REQUIRE(bytes_held() < 4 * MIB);
}

static const struct scenario scenarios[] = {
    {"buffers take no descriptors", "", buffers_take_no_descriptors, 1024, PASSES, NULL},
    {"nor under a limit of 32", "", buffers_take_no_descriptors, 32, PASSES, NULL},
    {"the size of files may be limited", "", files_may_be_limited, 0, PASSES, NULL},
    {"closed streams stay closed", "VGPU_LOG=/dev/null", closed_streams_stay_closed, 0, PASSES, NULL},
    {"other descriptors may be reused", "VGPU_LOG=/dev/null", other_descriptors_may_be_reused, 0, PASSES, NULL},
    {"memory costs what is touched", "", memory_costs_what_is_touched, 0, PASSES, NULL},
    {"a dma-buf outlives its buffer", "", a_dmabuf_outlives_its_buffer, 0, PASSES, NULL},
};

int main(int argc, char **argv)
{
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios));
}
