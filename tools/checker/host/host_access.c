#include "checker/host/host_access.h"

#include <stdio.h>

#include "checker/host/thread.h"
#include "checker/host/watch.h"
#include "util/macros.h"

#define KEPT_ACCESSES 4096
#define MAX_SUSPECTS 32
#define MAX_SERVERS 64
#define POLL_DISTANCE 16 /* other accesses that may lie between two loads of a poll */
/* Each step costs two signals. An allocation starts with this many free ones, and each operation on it adds a few. */
#define FREE_STEPS 2048
#define STEPS_PER_OPERATION 16
#define STEP_MICROSECONDS 20
/* A launch protects this much of an allocation in any case. The rest costs time for each page, and needs an allowance.
 */
#define KERNEL_WINDOW_BYTES (UINT64_C(16) << 20)
#define PAGES_PER_MICROSECOND 32
/* Each protected range may be a mapping of its own, and Linux allows a process about 65,000. */
#define MAX_EXPECTATIONS 16384

/* A load that races with a write unless it is repeated. */
struct suspect {
    struct host_access access;
    struct conflict conflict;
    struct label label;
};

struct host_accesses {
    struct host_access *kept; /* a ring of the latest */
    size_t kept_capacity;
    uint64_t count;
    struct suspect *suspects;
    size_t suspect_count, suspect_capacity;
    unsigned steps_used;
    unsigned unfinished; /* among the operations that may use it */
    bool has_race;
    uint64_t last_operation_serial; /* when an operation on it was last queued */
    uint64_t kernel_serial, kernel_start, kernel_end;
    bool several_threads;
};

/* An operation may use a range. */
struct expectation {
    struct duty duty;
    struct allocation *allocation;
    uint64_t offset, size;
    bool writes;
    bool judged;
};

struct judgement {
    struct allocation *allocation;
    struct host_access *access;
    const struct operation *operation; /* the only one of interest, or NULL */
};

static size_t expectation_count;
static struct allowance for_steps = {.microseconds = 2000000};
static struct allowance for_waits = {.microseconds = 1000000};
static struct allowance for_large_allocations = {.microseconds = 500000};

/*
 * A thread that polls, and queues no work, serves running kernels, as a network's proxy does. It goes round many flags,
 * and may test one far from where it loads it. So any of its loads may be a poll. These are the latest such threads.
 */
static pthread_t servers[MAX_SERVERS];
static size_t server_count;

static bool is_server(pthread_t thread)
{
    for (size_t i = 0; i < smaller(server_count, MAX_SERVERS); i++)
        if (pthread_equal(servers[i], thread))
            return true;
    return false;
}

static struct host_accesses *accesses_of(struct allocation *allocation)
{
    if (!allocation->watch->accesses)
        allocation->watch->accesses = new_zeroed(1, sizeof(*allocation->watch->accesses));
    return allocation->watch->accesses;
}

/* The latest is number 0. NULL past the oldest. */
static struct host_access *kept_access(const struct host_accesses *accesses, uint64_t age)
{
    return age < smaller(accesses->count, KEPT_ACCESSES) ? &accesses->kept[(accesses->count - 1 - age) % KEPT_ACCESSES]
                                                         : NULL;
}

static void report_race(const struct allocation *allocation, const struct suspect *suspect)
{
    const struct host_access *access = &suspect->access;
    char role[80];
    struct report_place rival = {.role = role, .pc = suspect->conflict.pc};
    struct report report = {
        .kind = REPORT_HOST_RACE,
        .at = {.call = access->function, .site = access->site},
        .others = &rival,
        .other_count = 1,
    };

    snprintf(role, sizeof(role), "the host has not waited for the %s", use_name(suspect->conflict.use));
    label_place(&suspect->label, &rival);
    allocation_memory_at(allocation, allocation->host_base + suspect->conflict.offset, 1, &report.memory);
    report_file(&report, "the host %s memory that queued work %s", access->writes ? "writes" : "reads",
                suspect->conflict.use == USE_READ ? "reads" : "writes");
}

static void accuse(const struct judgement *judgement, const struct conflict *conflict)
{
    struct host_accesses *accesses = accesses_of(judgement->allocation);
    struct suspect suspect = {*judgement->access, *conflict, moment_label(conflict->moment)};

    accesses->has_race = true;
    if (suspect.access.writes || suspect.access.function) {
        report_race(judgement->allocation, &suspect);
    } else if (accesses->suspect_count < MAX_SUSPECTS) {
        accesses->suspects = with_room(accesses->suspects, accesses->suspect_count, &accesses->suspect_capacity,
                                       sizeof(*accesses->suspects));
        accesses->suspects[accesses->suspect_count++] = suspect;
    }
}

/* A load that has not been repeated by the time that the host knows of the write was no poll. */
static void settle_suspects(struct allocation *allocation, bool all)
{
    struct host_accesses *accesses = accesses_of(allocation);
    size_t kept = 0;

    for (size_t i = 0; i < accesses->suspect_count; i++) {
        const struct suspect *suspect = &accesses->suspects[i];
        const struct watch_page *page = watch_page_at(allocation, suspect->conflict.offset);
        bool repeat_unseen = page && page->opened && suspect->access.may_poll && suspect->conflict.is_word;
        bool is_served = is_server(suspect->access.thread) && (suspect->conflict.signals || suspect->conflict.is_word);
        if (!all && !host_knows(suspect->conflict.moment))
            accesses->suspects[kept++] = *suspect;
        else if (!repeat_unseen && !is_served)
            report_race(allocation, suspect);
    }
    accesses->suspect_count = kept;
}

static unsigned uses_against(const struct host_access *access)
{
    /* A plain store is also how the host makes an atomic one. */
    return access->writes ? EVERY_USE & ~(1U << USE_ATOMIC) : EVERY_WRITE;
}

/* ---- Operations that run after the access ---- */

static bool judge_later_use(const struct conflict *conflict, void *context)
{
    const struct judgement *judgement = context;
    const struct host_access *access = judgement->access;

    if (conflict->moment.slot != judgement->operation->moment.slot ||
        conflict->moment.tick != judgement->operation->moment.tick)
        return true;
    if ((access->writes || !access->may_poll || !conflict->signals) && !host_has_glimpsed(conflict->moment))
        accuse(judgement, conflict);
    return false;
}

static void judge_operation(struct duty *duty, struct operation *operation)
{
    struct expectation *expectation = container_of(duty, struct expectation, duty);
    struct allocation *allocation = expectation->allocation;
    struct host_access *access = NULL;

    for (uint64_t age = 0; !expectation->judged && (access = kept_access(accesses_of(allocation), age)) &&
                           access->serial > operation->knowledge->host_serial;
         age++) {
        uint64_t start = larger(access->offset, expectation->offset);
        uint64_t end = smaller(access->offset + access->size, expectation->offset + expectation->size);
        if (start < end && !access->polls)
            trail_find(allocation, NULL, uses_against(access), start, end - start, judge_later_use,
                       &(struct judgement){allocation, access, operation});
    }
    accesses_of(allocation)->unfinished -= !expectation->judged;
    expectation->judged = true;
}

static void end_expectation(struct duty *duty, struct operation *operation)
{
    struct expectation *expectation = container_of(duty, struct expectation, duty);

    judge_operation(duty, operation);
    settle_suspects(expectation->allocation, false);
    watch_count(expectation->allocation, expectation->offset, expectation->size, expectation->writes, -1);
    allocation_release(expectation->allocation);
    expectation_count--;
    free(expectation);
}

void host_access_expect(struct operation *operation, struct allocation *allocation, uint64_t offset, uint64_t size,
                        bool writes)
{
    if (allocation->watch->stopped || (operation->started && host_knows(operation->moment)))
        return;
    if (expectation_count == MAX_EXPECTATIONS) {
        report_limit("more than 16384 operations on the host's memory are queued, so some of its use is not checked");
        return;
    }

    struct host_accesses *accesses = accesses_of(allocation);
    struct expectation *expectation = new_zeroed(1, sizeof(*expectation));
    *expectation =
        (struct expectation){{NULL, judge_operation, end_expectation}, allocation, offset, size, writes, false};
    expectation_count++;
    allocation_hold(allocation);
    accesses->unfinished++;
    accesses->steps_used -= smaller(accesses->steps_used, STEPS_PER_OPERATION);
    accesses->last_operation_serial = larger(accesses->last_operation_serial, operation->serial);
    operation_add_duty(operation, &expectation->duty);
    watch_count(allocation, offset, size, writes, 1);
}

void host_access_expect_kernel(struct operation *operation, struct allocation *allocation, uint64_t offset)
{
    struct host_accesses *accesses = accesses_of(allocation);
    uint64_t start = smaller(offset, allocation->size - 1);
    uint64_t end = smaller(start + KERNEL_WINDOW_BYTES, allocation->size);

    if (accesses->kernel_serial == operation->serial && accesses->kernel_start <= start && start < accesses->kernel_end)
        return;
    if (allocation->size <= KERNEL_WINDOW_BYTES ||
        allowance_take(&for_large_allocations, allocation->size / PAGE_BYTES / PAGES_PER_MICROSECOND)) {
        start = 0;
        end = allocation->size;
    }
    accesses->kernel_serial = operation->serial;
    accesses->kernel_start = start;
    accesses->kernel_end = end;
    host_access_expect(operation, allocation, start, end - start, true);
}

void host_access_cancel(struct operation *operation)
{
    for (struct duty *duty = operation->duties; duty; duty = duty->next) {
        struct expectation *expectation = container_of(duty, struct expectation, duty);
        if (duty->waited_for != end_expectation)
            continue;
        watch_count(expectation->allocation, 0, 0, expectation->writes, 1); /* for the empty range that is left */
        watch_count(expectation->allocation, expectation->offset, expectation->size, expectation->writes, -1);
        expectation->offset = expectation->size = 0;
    }
}

/* ---- Operations that have run before the access ---- */

/* The word is a flag, so the loads just before this poll were no races either, as when a loop logs what it finds. */
static void acquit(struct host_accesses *accesses, uint64_t offset)
{
    struct host_access *earlier = NULL;
    size_t kept = 0;

    for (size_t i = 0; i < accesses->suspect_count; i++)
        if (accesses->suspects[i].access.offset != offset)
            accesses->suspects[kept++] = accesses->suspects[i];
    accesses->suspect_count = kept;
    for (uint64_t age = 0; age < POLL_DISTANCE && (earlier = kept_access(accesses, age)); age++)
        earlier->polls |= !earlier->writes && earlier->offset == offset;
}

static bool judge_earlier_use(const struct conflict *conflict, void *context)
{
    const struct judgement *judgement = context;
    struct host_access *access = judgement->access;

    if (host_follows_by_relay(conflict->moment))
        return true;
    access->polls |= !access->writes && access->may_poll && (conflict->signals || conflict->is_word);
    if (access->polls) {
        acquit(accesses_of(judgement->allocation), access->offset);
        watch_hear(conflict->moment, conflict->pc, conflict->signals);
    } else if (!host_has_glimpsed(conflict->moment)) {
        accuse(judgement, conflict);
    }
    return access->polls;
}

/* A loop that queues work on the memory between its loads is not waiting for a flag. */
static struct host_access *repeated_load(const struct host_accesses *accesses, const struct host_access *load)
{
    struct host_access *earlier = NULL;

    for (uint64_t age = 0; age < POLL_DISTANCE && (earlier = kept_access(accesses, age)) &&
                           earlier->serial > accesses->last_operation_serial;
         age++)
        if (!earlier->writes && earlier->offset == load->offset && pthread_equal(earlier->thread, load->thread) &&
            (earlier->pc == load->pc || (earlier->may_poll && load->may_poll)))
            return earlier;
    return NULL;
}

void host_access_note(struct allocation *allocation, struct host_access access)
{
    struct host_accesses *accesses = accesses_of(allocation);
    const struct host_access *latest = kept_access(accesses, 0);
    struct watch_page *page = watch_page_at(allocation, access.offset);

    access.serial = next_serial();
    access.thread = pthread_self();
    access.may_poll |= !access.writes && !access.function && is_server(access.thread);
    struct host_access *repeated = access.writes || access.size > 1 ? NULL : repeated_load(accesses, &access);
    if (repeated && page) {
        access.polls = repeated->polls = page->polled = true;
        acquit(accesses, access.offset);
    }
    trail_find(allocation, NULL, uses_against(&access), access.offset, access.size, judge_earlier_use,
               &(struct judgement){allocation, &access, NULL});

    if (access.polls && !thread_state.has_queued_work && !thread_state.in_host_function && !is_server(access.thread))
        servers[server_count++ % MAX_SERVERS] = access.thread;

    /* While one thread steps, another's poll passes unseen. */
    accesses->several_threads |=
        latest && !pthread_equal(latest->thread, access.thread) && (latest->polls || access.polls);
    if (accesses->several_threads && page)
        watch_hear_flags(allocation, access.offset - ((allocation->host_base + access.offset) % PAGE_BYTES),
                         PAGE_BYTES);
    if (repeated)
        return;
    if (accesses->count < KEPT_ACCESSES)
        accesses->kept = with_room(accesses->kept, accesses->count, &accesses->kept_capacity, sizeof(*accesses->kept));
    accesses->kept[accesses->count++ % KEPT_ACCESSES] = access;
}

static bool is_known_to_host(const struct conflict *conflict, void *unused)
{
    (void)unused;
    return host_knows(conflict->moment);
}

/*
 * Once the work has run, its trail tells the pages in which an access could race, and only those need steps. A thread
 * that polls, or has a race already, would use up the allowances for nothing.
 */
enum passage host_access_choose_passage(struct allocation *allocation, uint64_t offset)
{
    struct host_accesses *accesses = accesses_of(allocation);
    uint64_t page_start = offset - ((allocation->host_base + offset) % PAGE_BYTES);

    if (accesses->steps_used < FREE_STEPS) {
        accesses->steps_used++;
        return PASSAGE_STEP;
    }
    if (accesses->has_race || watch_page_at(allocation, offset)->polled)
        return PASSAGE_OPEN;
    if (!trail_find(allocation, NULL, EVERY_USE, page_start, PAGE_BYTES, is_known_to_host, NULL))
        return allowance_take(&for_steps, STEP_MICROSECONDS) ? PASSAGE_STEP : PASSAGE_OPEN;
    return accesses->unfinished > 0 && allowance_take(&for_waits, WAIT_MICROSECONDS) ? PASSAGE_WAIT : PASSAGE_OPEN;
}

void host_access_finish(struct allocation *allocation)
{
    struct host_accesses *accesses = allocation->watch ? allocation->watch->accesses : NULL;
    if (!accesses)
        return;

    settle_suspects(allocation, true);
    free(accesses->kept);
    free(accesses->suspects);
    free(accesses);
    allocation->watch->accesses = NULL;
}
