#include "packets.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

#include "bench.h"

/*
 * hip-bench also builds on machines with no HSA headers, so these prototypes use the plain types that the ABI passes.
 */
int hsa_queue_create(uint64_t agent, uint32_t size, uint32_t type, void *callback, void *data, uint32_t private_size,
                     uint32_t group_size, void **queue);
int hsa_queue_destroy(void *queue);

enum {
    MAX_QUEUES = 4096
};

/* `lock` guards the rest. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *queues[MAX_QUEUES];
static size_t queue_count;
static uint64_t in_destroyed_queues;
static bool any_queue;

static void *from_rocr(const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    if (!function)
        bench_fail("ROCr has no %s", name);
    return function;
}

static uint64_t write_index(const void *queue)
{
    uint64_t (*load)(const void *) = from_rocr("hsa_queue_load_write_index_relaxed");
    return load(queue);
}

int hsa_queue_create(uint64_t agent, uint32_t size, uint32_t type, void *callback, void *data, uint32_t private_size,
                     uint32_t group_size, void **queue)
{
    __typeof__(hsa_queue_create) *create = from_rocr("hsa_queue_create");
    int status = create(agent, size, type, callback, data, private_size, group_size, queue);
    if (status != 0)
        return status;

    pthread_mutex_lock(&lock);
    if (queue_count == MAX_QUEUES)
        bench_fail("the runtime made more than %d queues", MAX_QUEUES);
    queues[queue_count++] = *queue;
    any_queue = true;
    pthread_mutex_unlock(&lock);
    return 0;
}

int hsa_queue_destroy(void *queue)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < queue_count; i++) {
        if (queues[i] == queue) {
            in_destroyed_queues += write_index(queue);
            queues[i] = queues[--queue_count];
            break;
        }
    }
    pthread_mutex_unlock(&lock);

    __typeof__(hsa_queue_destroy) *destroy = from_rocr("hsa_queue_destroy");
    return destroy(queue);
}

bool packets_written(uint64_t *count)
{
    pthread_mutex_lock(&lock);
    *count = in_destroyed_queues;
    for (size_t i = 0; i < queue_count; i++)
        *count += write_index(queues[i]);
    bool known = any_queue;
    pthread_mutex_unlock(&lock);
    return known;
}
