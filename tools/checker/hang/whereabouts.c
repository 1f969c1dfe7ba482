#include "checker/hang/whereabouts.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "checker/report/support.h"
#include "ctx/core/observation.h"

#define SMALL_TRANSFER_BYTES (16 << 20)

/* Only its thread writes one. It is kept for another thread when that ends. */
struct record {
    struct record *next;
    atomic_int thread; /* 0 while it is free. */
    _Atomic(const char *) call, last_call;
    _Atomic uint32_t site;
    _Atomic uint64_t delay;
    _Atomic uint64_t calls;
    atomic_bool may_spin;
    atomic_bool is_in_host_function;
    unsigned depth;
};

static _Atomic(struct record *) records;
static _Thread_local struct record *own_record __attribute__((tls_model("initial-exec")));
static pthread_key_t record_key;
/* Such a wait ends by what another process does, and nothing here can tell it from one for the GPU. */
static atomic_bool shares_events;

static void free_record(void *record)
{
    own_record = NULL;
    ((struct record *)record)->thread = 0;
}

static struct record *record_of_caller(void)
{
    struct record *record = own_record;
    if (record)
        return record;

    for (record = records; record; record = record->next) {
        if (atomic_compare_exchange_strong(&record->thread, &(int){0}, gettid()))
            break;
    }
    if (!record) {
        record = report_need(calloc(1, sizeof(*record)));
        record->thread = gettid();
        record->next = records;
        while (!atomic_compare_exchange_weak(&records, &record->next, record))
            ;
    }
    record->depth = 0;
    record->call = record->last_call = NULL;
    record->delay = 0;
    record->is_in_host_function = false;
    pthread_setspecific(record_key, record);
    return own_record = record;
}

static bool has_little_work(const struct effect *effect)
{
    if (effect->kind == EFFECT_TRANSFER)
        return effect->size <= SMALL_TRANSFER_BYTES && effect->height <= 1 && effect->depth <= 1;
    return effect->kind == EFFECT_SYNC_STREAM || effect->kind == EFFECT_SYNC_EVENTS ||
           effect->kind == EFFECT_SYNC_DEVICE;
}

void whereabouts_enter_call(const char *name, const struct effect *effect)
{
    struct record *record = record_of_caller();

    if (record->depth++ > 0)
        return;
    if (strncmp(name, "hipIpc", strlen("hipIpc")) == 0 ? strstr(name, "Event") : strstr(name, "ExternalSemaphore"))
        shares_events = true;
    record->calls++;
    record->may_spin = has_little_work(effect);
    if (name != record->last_call)
        record->site = 0;
    record->call = record->last_call = name;
}

void whereabouts_set_site(struct host_site site)
{
    record_of_caller()->site = site.id;
}

void whereabouts_leave_call(void)
{
    struct record *record = record_of_caller();

    if (--record->depth == 0) {
        record->call = NULL;
        record->calls++;
    }
}

void whereabouts_set_host_function(bool is_running)
{
    struct record *record = record_of_caller();

    record->calls++;
    record->is_in_host_function = is_running;
}

uint64_t whereabouts_set_delayed(bool is_delayed)
{
    static _Atomic uint64_t delays;

    return record_of_caller()->delay = is_delayed ? ++delays : 0;
}

struct whereabouts whereabouts_of(int thread)
{
    const struct record *record = records;

    while (record && record->thread != thread)
        record = record->next;
    if (!record)
        return (struct whereabouts){0};

    struct whereabouts found = {.calls = record->calls};
    found.call = record->call;
    found.last_call = record->last_call;
    found.site.id = record->site;
    found.delay = record->delay;
    found.may_spin = found.call && record->may_spin;
    found.is_in_host_function = record->is_in_host_function;
    return found;
}

bool may_wait_for_other_process(void)
{
    return shares_events;
}

bool host_function_is_running(void)
{
    const struct record *record = records;

    while (record && !(record->thread && record->is_in_host_function))
        record = record->next;
    return record != NULL;
}

static void forget_other_threads(void)
{
    for (struct record *record = records; record; record = record->next)
        record->thread = record == own_record ? gettid() : 0;
}

__attribute__((constructor)) static void start(void)
{
    pthread_key_create(&record_key, free_record);
    pthread_atfork(NULL, NULL, forget_other_threads);
}
