/*
 * Handles of memory and events from other processes. ROCr and the kernel's shared memory are stand-ins here. A memory
 * handle must reach ROCr only if its checksum holds; the input says which handles get a right one.
 *
 * fuzz-sources: src/ctx/memory/shared.c src/ctx/stream/shared_event.c src/ctx/memory/pointer_map.c
 * fuzz-sources: src/util/range_tree.c src/ctx/core/host_epoch.c src/util/lock.c
 * fuzz-packages: zlib
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <zlib.h>

#include "ctx/core/process.h"
#include "ctx/memory/memory.h"
#include "ctx/memory/shared.h"
#include "ctx/stream/deferred.h"
#include "ctx/stream/shared_event.h"
#include "fuzz.h"

#define MAX_HANDLES 8
#define SEGMENT 7
#define EXPORTED_SIZE MIB

static int64_t own_pid;
static bool checksum_holds;
static unsigned imports;
static void *segment;
static size_t segment_size;
static unsigned attachments;

/* The GPU that opens the handles has no peers. */
struct device *devices;
int device_count;

bool hb_agent_can_reach(const struct hb_agent *agent, const struct hb_agent *owner)
{
    return agent == owner;
}

void error_log(const char *format, ...)
{
    (void)format;
}

void deferred_collect(void)
{
}

struct process_name process_self(void)
{
    return (struct process_name){.pid = own_pid};
}

bool process_is_self(struct process_name name)
{
    return name.pid_namespace == 0 && name.pid == own_pid;
}

/* As ROCr, which fails unless the size is the exported one. Few addresses, so that imports collide. */
enum hb_status hb_memory_import(const struct hb_ipc_handle *handle, size_t size, hb_agent_set users, void **memory)
{
    (void)users;
    assert(checksum_holds && size > 0);
    if (size > EXPORTED_SIZE)
        return HB_INVALID;
    *memory = (void *)(uintptr_t)(EXPORTED_SIZE * (1 + (handle->words[0] % 4)));
    imports++;
    return HB_OK;
}

void hb_memory_close_import(void *memory)
{
    (void)memory;
    assert(imports > 0);
    imports--;
}

hipError_t memory_release(void *pointer, unsigned kinds)
{
    struct allocation allocation;
    bool found = pointer_map_take(pointer, kinds, &allocation);

    assert(found);
    hb_memory_close_import(pointer);
    return hipSuccess;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int shmget(key_t key, size_t size, int flags)
{
    (void)key;
    (void)flags;
    segment = calloc(1, size);
    segment_size = size;
    return SEGMENT;
}

int shmctl(int id, int command, struct shmid_ds *status)
{
    if (command == IPC_STAT)
        status->shm_segsz = id == SEGMENT ? segment_size : 1;
    return id < 0 ? -1 : 0;
}

void *shmat(int id, const void *address, int flags)
{
    (void)address;
    (void)flags;
    assert(id == SEGMENT);
    attachments++;
    return segment;
}

int shmdt(const void *address)
{
    assert(address == segment && attachments > 0);
    attachments--;
    return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* `changes` is laid over a sound handle. */
static void open_event(const uint8_t *changes)
{
    static struct shared_event *original;
    hipIpcEventHandle_t sound;
    struct shared_event *opened = NULL;

    own_pid = 1;
    if (!original && shared_event_create(&original) != hipSuccess)
        abort();
    shared_event_export(original, &sound);
    own_pid = 2;

    hipIpcEventHandle_t handle = sound;
    for (size_t i = 0; i < sizeof(handle); i++)
        ((uint8_t *)&handle)[i] ^= changes[i];
    hipError_t error = shared_event_open(&handle, &opened);
    assert(error == hipSuccess || memcmp(&handle, &sound, sizeof(handle)) != 0);
    if (error == hipSuccess)
        shared_event_release(opened);
    assert(attachments == 1);
}

static void *open_memory(const uint8_t *bytes, bool mend_checksum)
{
    static struct hb_agent agent;
    static struct device device = {.agent = &agent};
    hipIpcMemHandle_t handle;
    struct allocation allocation;
    void *pointer = NULL;

    size_t summed = sizeof(handle) - sizeof(uint32_t);
    uint32_t checksum = crc32(0, bytes, summed);
    memcpy(&handle, bytes, sizeof(handle));
    if (mend_checksum)
        memcpy(handle.reserved + summed, &checksum, sizeof(checksum));
    checksum_holds = memcmp(handle.reserved + summed, &checksum, sizeof(checksum)) == 0;
    if (shared_memory_open(&device, &handle, false, &pointer) != hipSuccess)
        return NULL;
    assert(checksum_holds && pointer_map_find(pointer, &allocation));
    return pointer;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    void *opened[MAX_HANDLES] = {0};

    for (size_t i = 0; i < MAX_HANDLES && 1 + ((i + 1) * HIP_IPC_HANDLE_SIZE) <= size; i++) {
        const uint8_t *bytes = data + 1 + (i * HIP_IPC_HANDLE_SIZE);
        open_event(bytes);
        opened[i] = open_memory(bytes, data[0] >> i & 1);
    }
    for (size_t i = 0; i < MAX_HANDLES; i++)
        if (opened[i] && shared_memory_close(opened[i]) != hipSuccess)
            abort();
    assert(imports == 0);
    return 0;
}
