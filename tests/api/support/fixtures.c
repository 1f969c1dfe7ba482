/* Memory, streams, events, files and gates that last as long as one case. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernels.h"
#include "support/support.h"

struct fixture {
    void (*release)(void *object);
    void *object;
    struct fixture *next;
};

struct gate {
    atomic_uint *flag; /* pinned; the kernel polls it */
    bool has_opener;
    pthread_t opener;
    struct gate *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards `fixtures` and `gates` */
static struct fixture *fixtures;
static struct gate *gates;

void at_case_end(void (*release)(void *object), void *object)
{
    struct fixture *fixture = malloc(sizeof(*fixture));
    REQUIRE(fixture);
    pthread_mutex_lock(&lock);
    *fixture = (struct fixture){release, object, fixtures};
    fixtures = fixture;
    pthread_mutex_unlock(&lock);
}

static void synchronize_devices(void)
{
    int count = 0;
    (void)hipGetDeviceCount(&count);
    for (int device = count > 1 ? 1 : 0; device >= 0; device--) {
        (void)hipSetDevice(device);
        (void)hipDeviceSynchronize();
    }
}

void fixtures_release(bool runtime_is_usable)
{
    for (; gates; gates = gates->next) {
        if (gates->has_opener)
            pthread_join(gates->opener, NULL);
        if (runtime_is_usable)
            gate_open(gates);
    }
    if (!runtime_is_usable || !fixtures)
        return;

    synchronize_devices();
    while (fixtures) {
        struct fixture *fixture = fixtures;
        fixtures = fixture->next;
        fixture->release(fixture->object);
        free(fixture);
    }
}

static void release_device_memory(void *memory)
{
    (void)hipFree(memory);
}

static void release_pinned_memory(void *memory)
{
    (void)hipHostFree(memory);
}

static void release_stream(void *stream)
{
    (void)hipStreamDestroy(stream);
}

static void release_event(void *event)
{
    (void)hipEventDestroy(event);
}

static void release_descriptor(void *descriptor)
{
    close(*(int *)descriptor);
}

void *host_buffer(size_t bytes)
{
    void *memory = NULL;
    size_t pages = bytes / 4096 + 1;
    REQUIRE(posix_memalign(&memory, 4096, pages * 4096) == 0);
    at_case_end(free, memory);
    return memset(memory, 0, pages * 4096);
}

uint32_t next_random(uint32_t *state)
{
    uint32_t value = *state += 0x9e3779b9U;
    value = (value ^ value >> 16) * 0x85ebca6bU;
    value = (value ^ value >> 13) * 0xc2b2ae35U;
    return value ^ value >> 16;
}

void *pattern_buffer(size_t bytes, uint32_t seed)
{
    uint32_t *words = host_buffer(bytes);
    for (size_t i = 0; i < (bytes + 3) / 4; i++)
        words[i] = next_random(&seed);
    return words;
}

void *device_copy_of(const void *source, size_t bytes)
{
    void *memory = NULL;
    OK(hipMalloc(&memory, bytes));
    at_case_end(release_device_memory, memory);
    OK(hipMemcpy(memory, source, bytes, hipMemcpyHostToDevice));
    /* A copy from pageable memory may return early, and non-blocking streams would not wait for it. */
    OK(hipStreamSynchronize(NULL));
    return memory;
}

void *device_buffer(size_t bytes)
{
    return device_copy_of(host_buffer(bytes), bytes);
}

void *pinned_buffer(size_t bytes)
{
    void *memory = NULL;
    OK(hipHostMalloc(&memory, bytes, hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent));
    at_case_end(release_pinned_memory, memory);
    return memset(memory, 0, bytes);
}

void *downloaded(const void *source, size_t bytes)
{
    void *memory = host_buffer(bytes);
    OK(hipMemcpy(memory, source, bytes, hipMemcpyDefault));
    return memory;
}

uint32_t device_word(const void *source)
{
    uint32_t word = 0;
    OK(hipMemcpy(&word, source, sizeof(word), hipMemcpyDefault));
    return word;
}

hipStream_t new_stream(unsigned flags)
{
    hipStream_t stream = NULL;
    OK(hipStreamCreateWithFlags(&stream, flags));
    at_case_end(release_stream, stream);
    return stream;
}

hipEvent_t new_event(unsigned flags)
{
    hipEvent_t event = NULL;
    OK(hipEventCreateWithFlags(&event, flags));
    at_case_end(release_event, event);
    return event;
}

int device_attribute(hipDeviceAttribute_t attribute)
{
    int device = 0;
    int value = 0;
    OK(hipGetDevice(&device));
    OK(hipDeviceGetAttribute(&value, attribute, device));
    return value;
}

const char *built_file_path(const char *name)
{
    char program[PATH_MAX];
    /* AT_BASE is 0 when the loader was run as a command, and /proc/self/exe is then the loader. */
    REQUIRE(realpath(getauxval(AT_BASE) ? "/proc/self/exe" : program_invocation_name, program));
    size_t size = strlen(program) + strlen(name) + 1;
    char *path = host_buffer(size);
    snprintf(path, size, "%.*s/%s", (int)(strrchr(program, '/') - program), program, name);
    return path;
}

void *read_file(const char *path, size_t *size)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    REQUIRE(descriptor >= 0);
    char *contents = read_descriptor(descriptor, size);
    close(descriptor);
    char *aligned = memcpy(host_buffer(*size), contents, *size);
    free(contents);
    return aligned;
}

const char *temporary_file(const void *contents, size_t size)
{
    struct {
        int descriptor;
        char path[64];
    } *file = host_buffer(sizeof(*file));

    file->descriptor = memfd_create("conformance", MFD_CLOEXEC);
    REQUIRE(file->descriptor >= 0);
    at_case_end(release_descriptor, &file->descriptor);
    REQUIRE(write(file->descriptor, contents, size) == (ssize_t)size);
    snprintf(file->path, sizeof(file->path), "/proc/self/fd/%d", file->descriptor);
    return file->path;
}

void pause_briefly(void)
{
    usleep(15 * 1000);
}

struct helper {
    pthread_t thread;
    void (*function)(int index, void *data);
    int index;
    void *data;
};

static void *run_helper(void *argument)
{
    const struct helper *helper = argument;
    helper->function(helper->index, helper->data);
    return NULL;
}

void run_threads(void (*function)(int index, void *data), int count, void *data)
{
    struct helper *helpers = host_buffer((size_t)count * sizeof(*helpers));
    for (int i = 0; i < count; i++) {
        helpers[i] = (struct helper){.function = function, .index = i, .data = data};
        REQUIRE(pthread_create(&helpers[i].thread, NULL, run_helper, &helpers[i]) == 0);
    }
    for (int i = 0; i < count; i++)
        pthread_join(helpers[i].thread, NULL);
}

bool on_virtual_gpu(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    return preloaded && strstr(preloaded, "vgpu");
}

struct gate *gate_shut(hipStream_t stream)
{
    struct gate *gate = host_buffer(sizeof(*gate));
    gate->flag = pinned_buffer(sizeof(*gate->flag));
    pthread_mutex_lock(&lock);
    gate->next = gates;
    gates = gate;
    pthread_mutex_unlock(&lock);
    OK(launch_wait_for_flag(stream, (uint32_t *)gate->flag));
    return gate;
}

void gate_open(struct gate *gate)
{
    atomic_store(gate->flag, 1);
}

static void *open_after_pause(void *gate)
{
    pause_briefly();
    gate_open(gate);
    return NULL;
}

void gate_open_soon(struct gate *gate)
{
    gate->has_opener = pthread_create(&gate->opener, NULL, open_after_pause, gate) == 0;
    REQUIRE(gate->has_opener);
}

bool gate_is_open(const struct gate *gate)
{
    return atomic_load(gate->flag);
}
