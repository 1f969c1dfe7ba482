#include "checker/shadow/origin.h"

#include <stdatomic.h>
#include <string.h>

#include "checker/shadow/written.h"

#define MAX_CALLERS 8
/* All origins past the limit get this number, and the description of the latest. */
#define LAST_ORIGIN (ORIGIN_COMPUTED - 1)

/* Of the instruction, and of the malloc() that made its memory. */
struct callers {
    uint64_t of_place[MAX_CALLERS];
    uint64_t of_memory[MAX_CALLERS];
};

struct entry {
    struct origin origin;
    struct callers callers;
    _Atomic uint64_t launch;
    _Atomic uint8_t cause;
    atomic_bool is_reported;
};

/* It guards the entries, but for their atomics. No other lock is taken under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *entries[LAST_ORIGIN + 1];
static unsigned count;

bool origin_is_current(uint16_t number, uint64_t launch)
{
    return number && entries[number]->launch == launch;
}

static void move_callers(struct report_place *place, uint64_t to[MAX_CALLERS])
{
    place->caller_count = smaller(place->caller_count, MAX_CALLERS);
    for (size_t i = 0; i < place->caller_count; i++)
        to[i] = place->callers[i];
    place->callers = to;
}

/* The copy points into `callers`. */
static struct origin copy_of(const struct origin *origin, struct callers *callers)
{
    struct origin copy = *origin;

    move_callers(&copy.place, callers->of_place);
    move_callers(&copy.memory.made, callers->of_memory);
    return copy;
}

uint16_t origin_describe(uint16_t number, const struct origin *origin)
{
    pthread_mutex_lock(&lock);
    if (!number && count < LAST_ORIGIN)
        entries[++count] = new_zeroed(1, sizeof(struct entry));
    number = number ? number : count;

    struct entry *entry = entries[number];
    entry->origin = copy_of(origin, &entry->callers);
    entry->launch = origin->launch;
    entry->cause = origin->cause;
    pthread_mutex_unlock(&lock);
    return number;
}

enum cause origin_cause(uint16_t number)
{
    return entries[number & ~ORIGIN_COMPUTED]->cause;
}

static void report_unwritten(struct origin *origin, const struct report *use, const char *what)
{
    struct report report = *use;
    char role[sizeof(origin->text) + 40] = "the value comes from the ";

    strcat(role, origin->text);
    origin->place.role = role;
    report.kind = REPORT_UNINITIALIZED;
    report.others = &origin->place;
    report.other_count = 1;
    report.memory = origin->memory.has_address ? origin->memory : use->memory;
    report.note = origin->note[0] ? origin->note : NULL;
    report_file(&report, "a value that was never written %s", what);
}

/* Here the origin is itself the mistake, and the use only shows that it matters. */
static void report_bad_read(enum report_kind kind, const struct origin *origin, struct report_place place,
                            const char *what)
{
    char role[200] = "the value ";

    strncat(role, what, sizeof(role) - strlen(role) - 1);
    place.role = role;
    report_file(
        &(struct report){
            .kind = kind,
            .at = origin->place,
            .others = &place,
            .other_count = 1,
            .note = origin->note[0] ? origin->note : NULL,
        },
        "%s", origin->text);
}

static struct origin origin_in(const struct entry *entry, struct callers *callers)
{
    pthread_mutex_lock(&lock);
    struct origin origin = copy_of(&entry->origin, callers);
    pthread_mutex_unlock(&lock);
    return origin;
}

void origin_report_move(uint16_t number, const struct report_place *place)
{
    struct callers callers;
    struct origin origin = origin_in(entries[number & ~ORIGIN_COMPUTED], &callers);

    report_bad_read(REPORT_INACTIVE_LANE_COPY, &origin, *place, "is stored to global memory as it came");
}

void origin_report_use(uint16_t number, const struct report *use, const char *what)
{
    struct entry *entry = entries[number & ~ORIGIN_COMPUTED];
    struct callers callers;
    struct origin origin = origin_in(entry, &callers);
    bool was_reported = atomic_exchange(&entry->is_reported, true);

    if (origin.cause == CAUSE_UNWRITTEN)
        report_unwritten(&origin, use, what);
    else if (!was_reported)
        report_bad_read(origin.cause == CAUSE_INACTIVE_LANE ? REPORT_INACTIVE_LANE : REPORT_SHARED_OUT_OF_BOUNDS,
                        &origin, use->at, what);
}
