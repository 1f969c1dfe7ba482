/*
 * The library that puts a program's roctx ranges and marks in the timeline. hip-run --trace preloads it, so its
 * functions take the place of those in libroctx64 and in librocprofiler-sdk-roctx. They have no symbol version, which
 * lets the loader bind an import of either library to them.
 */
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "util/timeline_file.h"

#define EXPORT __attribute__((visibility("default")))

EXPORT void roctxMarkA(const char *message);
EXPORT int roctxRangePushA(const char *message);
EXPORT int roctxRangePop(void);
EXPORT uint64_t roctxRangeStartA(const char *message);
EXPORT void roctxRangeStop(uint64_t id);

struct open_range {
    uint64_t id; /* of a started range; the level of a pushed one */
    struct open_range *outer;
    struct timeline_range *record; /* NULL if the timeline could not take it */
    pid_t process;
};

static pthread_once_t opening = PTHREAD_ONCE_INIT;
static bool has_timeline;

static _Thread_local struct open_range *innermost;

static pthread_mutex_t started_mutex = PTHREAD_MUTEX_INITIALIZER; /* guards the two below */
static void *started;
static uint64_t last_id;

static void lock_started(void)
{
    pthread_mutex_lock(&started_mutex);
}

static void unlock_started(void)
{
    pthread_mutex_unlock(&started_mutex);
}

static void open_timeline(void)
{
    const char *path = getenv(TIMELINE_VARIABLE);

    has_timeline = path && *path && timeline_file_open(path);
    pthread_atfork(lock_started, unlock_started, unlock_started);
}

static uint64_t now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return ((uint64_t)time.tv_sec * 1000000000) + (uint64_t)time.tv_nsec;
}

static struct timeline_range *add_record(enum timeline_range_kind kind, const char *message)
{
    pthread_once(&opening, open_timeline);
    struct timeline_range range = {.span.start = now(), .kind = kind};
    return has_timeline ? timeline_file_add(TIMELINE_RANGE, &range, sizeof(range), message ? message : "") : NULL;
}

static struct open_range *begin_range(enum timeline_range_kind kind, const char *message)
{
    struct open_range *range = malloc(sizeof(*range));

    if (range)
        *range = (struct open_range){.record = add_record(kind, message), .process = getpid()};
    return range;
}

static void end_range(struct open_range *range)
{
    /* A child of fork() inherits its parent's open ranges, which are not its to end. Pairs with hip-run's load. */
    if (range->record && range->process == getpid())
        atomic_store_explicit(&range->record->span.end, now(), memory_order_release);
    free(range);
}

static int compare_ids(const void *first, const void *second)
{
    const struct open_range *a = first, *b = second;

    return (a->id > b->id) - (a->id < b->id);
}

void roctxMarkA(const char *message)
{
    add_record(TIMELINE_MARK, message);
}

int roctxRangePushA(const char *message)
{
    struct open_range *range = begin_range(TIMELINE_PUSHED, message);

    if (!range)
        return -1;
    range->outer = innermost;
    range->id = innermost ? innermost->id + 1 : 0;
    innermost = range;
    return (int)range->id;
}

int roctxRangePop(void)
{
    struct open_range *range = innermost;

    if (!range)
        return -1;
    int level = (int)range->id;
    innermost = range->outer;
    end_range(range);
    return level;
}

uint64_t roctxRangeStartA(const char *message)
{
    struct open_range *range = begin_range(TIMELINE_STARTED, message);

    if (!range)
        return 0;
    lock_started();
    uint64_t id = range->id = ++last_id;
    bool is_kept = tsearch(range, &started, compare_ids) != NULL;
    unlock_started();
    if (!is_kept)
        free(range);
    return id;
}

/* An id that is unknown, or has been stopped already, is ignored. */
void roctxRangeStop(uint64_t id)
{
    lock_started();
    struct open_range **found = tfind(&(struct open_range){.id = id}, &started, compare_ids);
    struct open_range *range = found ? *found : NULL;
    if (range)
        tdelete(range, &started, compare_ids);
    unlock_started();
    if (range)
        end_range(range);
}
