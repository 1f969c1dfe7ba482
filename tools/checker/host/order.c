#include "checker/host/order.h"

#include <string.h>

#include "util/macros.h"

#define MAX_RELAYS 256
/* After this many, the end of an operation is taken to have passed unseen, as under hip-run --no-execute. */
#define MOST_OVERTAKINGS 64

/* The operations of one slot that are still of use. */
struct slot_work {
    struct operation *latest;
    struct operation *first_awaited, *last_awaited; /* those that have duties for the host's wait */
};

/* The time of one call, in serials. */
struct span {
    unsigned references;
    uint64_t entered;
    uint64_t returned;
    struct span *outer;
};

struct edge {
    struct operation *from, *to;
    struct list in_link, out_link;
    bool is_doubtful; /* the two calls overlapped, so the runtime may have taken them in the other order */
    uint64_t kept_in; /* the last settling that has left it in place */
};

static _Thread_local struct span *current_span;

static struct slot_work *slots;
static size_t slot_count, slot_capacity;

static struct clock *host_clock;
static struct clock *glimpsed;
static _Atomic uint64_t last_serial;
static struct list unfinished = LIST_INITIALIZER(unfinished); /* oldest first; each has a reference */
static _Atomic uint64_t oldest_unfinished_serial;
static uint64_t settling; /* counts the calls of settle_all_before() */

/* The latest operations that heard something after they had been heard themselves. */
static struct operation *relays[MAX_RELAYS];
static size_t relay_count;

/* A duty may make the host hear more. The duties of that wait are put off, so that no list changes under its walker. */
static unsigned duties_running;

uint64_t next_serial(void)
{
    return ++last_serial;
}

/* ---- Calls ---- */

void order_call_begins(void)
{
    struct span *span = new_zeroed(1, sizeof(*span));

    *span = (struct span){1, next_serial(), UINT64_MAX, current_span};
    current_span = span;
}

static void release_span(struct span *span)
{
    if (span && --span->references == 0)
        free(span);
}

void order_call_ends(void)
{
    struct span *span = current_span;

    span->returned = next_serial();
    current_span = span->outer;
    release_span(span);
}

static bool overlap(const struct span *earlier, const struct span *later)
{
    return earlier && later && earlier != later && earlier->returned > later->entered;
}

/* ---- Knowledge ---- */

static void learn(struct knowledge *knowledge, const struct knowledge *other)
{
    clock_join(&knowledge->work, other->work);
    if (other->host_serial <= knowledge->host_serial)
        return;
    clock_hold(other->host);
    clock_release(knowledge->host);
    knowledge->host = other->host;
    knowledge->host_serial = other->host_serial;
}

/* An operation that has started gets new knowledge, since device threads read the old without the lock. */
static void operation_learn(struct operation *operation, const struct knowledge *other)
{
    struct knowledge *old = operation->knowledge;
    if (!operation->started) {
        learn(old, other);
        return;
    }

    struct knowledge wider = {clock_hold(old->work), clock_hold(old->host), old->host_serial, old};
    learn(&wider, other);
    if (wider.work == old->work && wider.host == old->host) {
        clock_release(wider.work);
        clock_release(wider.host);
        __atomic_store_n(&old->host_serial, wider.host_serial, __ATOMIC_RELAXED);
        return;
    }
    atomic_store_explicit(&operation->knowledge, memcpy(new_zeroed(1, sizeof(wider)), &wider, sizeof(wider)),
                          memory_order_release);
    if (operation->was_heard && relays[(relay_count - 1) % MAX_RELAYS] != operation)
        operation_store(&relays[relay_count++ % MAX_RELAYS], operation);
}

static bool adds_to(struct clock *added, struct clock *clock)
{
    struct clock *both = clock_hold(clock);

    clock_join(&both, added);
    bool adds = both != clock;
    clock_release(both);
    return adds;
}

/* An unknown order ends where the host has waited for all of it. Markers have no moment, so their clocks are compared.
 */
static bool host_had_waited_for(const struct operation *operation, const struct operation *earlier)
{
    return earlier->finished && clock_has(operation->host_at_call, earlier->moment) &&
           !adds_to(earlier->knowledge->work, operation->host_at_call);
}

static void inherit(struct operation *operation, const struct operation *earlier)
{
    operation_learn(operation, earlier->knowledge);
    if (operation->started) {
        struct clock *itself = NULL;
        clock_add(&itself, earlier->moment);
        operation_learn(operation, &(struct knowledge){.work = itself});
        clock_release(itself);
    } else {
        clock_add(&operation->knowledge->work, earlier->moment);
    }
    if (earlier->order_unknown && !host_had_waited_for(operation, earlier))
        operation->order_unknown = true;
}

/* ---- Moments ---- */

static void await_host(struct operation *operation)
{
    struct slot_work *slot = &slots[operation->moment.slot];

    if (operation->is_awaited)
        return;
    operation->is_awaited = true;
    *(slot->first_awaited ? &slot->last_awaited->next_awaited : &slot->first_awaited) = operation_hold(operation);
    slot->last_awaited = operation;
}

static void give_moment(struct operation *operation)
{
    struct knowledge *known = operation->knowledge;

    if (operation->lane) {
        operation->moment =
            lane_advance(operation->lane, known->work, known->host, &operation->label,
                         operation->serial == oldest_unfinished_serial ? operation->host_at_call : NULL);
        if (operation->moment.slot == slot_count) {
            slots = with_room(slots, slot_count, &slot_capacity, sizeof(*slots));
            slots[slot_count++] = (struct slot_work){0};
        }
        operation_store(&slots[operation->moment.slot].latest, operation);
    }
    operation->unchecked |= operation->order_unknown;
    operation->started = true;
    for (const struct duty *duty = operation->duties; duty; duty = duty->next)
        if (duty->waited_for)
            await_host(operation);
}

/* ---- The graph ---- */

struct operation *operation_create(struct lane *lane, const struct label *label)
{
    struct operation *operation = new_zeroed(1, sizeof(*operation));
    struct knowledge *knowledge = new_zeroed(1, sizeof(*knowledge));

    operation->serial = next_serial();
    *knowledge = (struct knowledge){.host = clock_hold(host_clock), .host_serial = operation->serial};
    operation->knowledge = knowledge;
    operation->host_at_call = clock_hold(host_clock);
    operation->label = label ? *label : (struct label){0};
    operation->lane = lane_hold(lane);
    operation->span = current_span;
    if (current_span)
        current_span->references++;
    operation->is_open = true;
    operation->references = 2;
    list_init(&operation->edges_in);
    list_init(&operation->edges_out);
    if (list_empty(&unfinished))
        oldest_unfinished_serial = operation->serial;
    list_append(&unfinished, &operation->link);
    return operation;
}

struct operation *operation_hold(struct operation *operation)
{
    if (operation)
        operation->references++;
    return operation;
}

void operation_release(struct operation *operation)
{
    if (!operation || --operation->references > 0)
        return;
    for (struct knowledge *knowledge = operation->knowledge, *older; knowledge; knowledge = older) {
        older = knowledge->older;
        clock_release(knowledge->work);
        clock_release(knowledge->host);
        free(knowledge);
    }
    clock_release(operation->host_at_call);
    release_span(operation->span);
    free(operation);
}

void operation_store(struct operation **place, struct operation *operation)
{
    operation_hold(operation);
    operation_release(*place);
    *place = operation;
}

void operation_after(struct operation *operation, struct operation *earlier)
{
    if (!earlier)
        return;
    if (earlier->finished) {
        inherit(operation, earlier);
        return;
    }

    struct edge *edge = new_zeroed(1, sizeof(*edge));
    *edge = (struct edge){.from = earlier, .to = operation, .is_doubtful = overlap(earlier->span, operation->span)};
    list_append(&operation->edges_in, &edge->in_link);
    list_append(&earlier->edges_out, &edge->out_link);
}

static void remove_edge(struct edge *edge)
{
    list_remove(&edge->in_link);
    list_remove(&edge->out_link);
    free(edge);
}

static void pass_on(struct edge *edge)
{
    inherit(edge->to, edge->from);
    remove_edge(edge);
}

static bool is_ready(const struct operation *operation)
{
    return !operation->finished && !operation->is_open && operation->ending == ENDS_AT_ONCE &&
           list_empty(&operation->edges_in);
}

static void announce(void);

static void do_duties(struct operation *operation)
{
    duties_running++;
    for (struct duty **link = &operation->duties; *link;) {
        struct duty *duty = *link;
        if (duty->waited_for)
            link = &duty->next;
        else
            *link = duty->next;
        if (duty->finished)
            duty->finished(duty, operation);
    }
    duties_running--;
    announce();
}

/* Finishes an operation that has no edges to it, and all that this makes ready. Chains can be long, so it loops. */
static void finish_from(struct operation *first)
{
    first->finished = true;
    first->next_ready = NULL;
    for (struct operation *operation = first, *last = first, *next; operation; operation = next) {
        if (!operation->started)
            give_moment(operation);
        do_duties(operation);

        while (!list_empty(&operation->edges_out)) {
            struct edge *edge = container_of(operation->edges_out.next, struct edge, out_link);
            struct operation *later = edge->to;
            pass_on(edge);
            if (is_ready(later)) {
                later->finished = true;
                last = last->next_ready = later;
            }
        }
        list_remove(&operation->link);
        if (!list_empty(&unfinished))
            oldest_unfinished_serial = container_of(unfinished.next, struct operation, link)->serial;
        lane_release(operation->lane);
        operation->lane = NULL;
        next = operation->next_ready;
        operation_release(operation);
    }
}

void operation_close(struct operation *operation)
{
    operation->is_open = false;
    if (is_ready(operation))
        finish_from(operation);
}

void operation_abandon(struct operation *marker)
{
    while (!list_empty(&marker->edges_in))
        remove_edge(container_of(marker->edges_in.next, struct edge, in_link));
    operation_close(marker);
}

void operation_set_ending(struct operation *operation, enum ending ending)
{
    operation->ending = ending;
    if (is_ready(operation))
        finish_from(operation);
}

void operation_add_duty(struct operation *operation, struct duty *duty)
{
    duty->next = operation->duties;
    operation->duties = duty;
    if (operation->started && duty->waited_for)
        await_host(operation);
}

/*
 * Calls of two threads that overlap in time can reach the checker in one order and the runtime in the other. So when an
 * operation is seen to run, an earlier one may be unfinished although the checker would have seen its end. That one has
 * been overtaken, and so has all that certainly follows it. They count as coming before, take no part in races, and
 * finish later.
 */
static void overtake(struct operation *operation)
{
    if (!operation->started)
        give_moment(operation);
    operation->unchecked = true;
    operation->overtaken_in = settling;
}

/* Deals with one edge on the way to `running`, or gives the earlier operation whose own edges must come first. */
static struct operation *settle_edge(struct edge *edge, const struct operation *running)
{
    struct operation *earlier = edge->from;
    struct operation *later = edge->to;

    if (earlier->is_open) {
        later->order_unknown = true;
        pass_on(edge);
        return NULL;
    }
    if (earlier->overtaken_in != settling) {
        if (!list_empty(&earlier->edges_in))
            return earlier;
        if (earlier->ending != ENDS_WHEN_TOLD || ++earlier->times_overtaken > MOST_OVERTAKINGS) {
            finish_from(earlier);
            return NULL;
        }
        overtake(earlier);
    }

    if (later == running || edge->is_doubtful) {
        pass_on(edge);
        return NULL;
    }
    inherit(later, earlier);
    edge->kept_in = settling;
    list_remove(&edge->in_link);
    list_append(&later->edges_in, &edge->in_link);
    return NULL;
}

static void settle_all_before(struct operation *running)
{
    static struct operation **stack;
    static size_t capacity;
    size_t depth = 0;

    settling++;
    for (struct operation *deeper = running; deeper || depth > 0;) {
        if (deeper) {
            stack = with_room((void *)stack, depth, &capacity, sizeof(*stack));
            stack[depth++] = operation_hold(deeper);
        }
        struct operation *top = stack[depth - 1];
        struct edge *edge = list_empty(&top->edges_in) ? NULL : container_of(top->edges_in.next, struct edge, in_link);
        deeper = NULL;
        if (edge && edge->kept_in != settling) {
            deeper = settle_edge(edge, running);
            continue;
        }
        if (edge)
            overtake(top);
        operation_release(stack[--depth]);
    }
}

void operation_start(struct operation *operation)
{
    if (!list_empty(&operation->edges_in))
        settle_all_before(operation);
    if (!operation->started)
        give_moment(operation);
}

void operation_finish(struct operation *operation)
{
    operation_start(operation);
    if (!operation->finished)
        finish_from(operation);
}

bool everything_follows(const struct operation *witness, struct moment moment)
{
    return witness->serial == oldest_unfinished_serial && clock_has(witness->host_at_call, moment);
}

/* ---- Order through memory ---- */

/* The caller releases `work`. The slot's latest operation knows all that an earlier one did, and perhaps more. */
static struct knowledge knowledge_at(struct moment moment)
{
    struct operation *latest = slots[moment.slot].latest;
    struct knowledge knowledge = *latest->knowledge;

    latest->was_heard = true;
    clock_hold(knowledge.work);
    clock_set(&knowledge.work, moment);
    return knowledge;
}

void operation_hears(struct operation *listener, const struct moment *moment)
{
    struct knowledge heard = knowledge_at(*moment);

    operation_learn(listener, &heard);
    clock_release(heard.work);
}

void operation_hears_host(struct operation *listener)
{
    const struct knowledge *known = atomic_load_explicit(&listener->knowledge, memory_order_acquire);
    if (__atomic_load_n(&known->host_serial, __ATOMIC_RELAXED) == last_serial)
        return;

    bool locked = checker_lock_unless_held();
    operation_learn(listener, &(struct knowledge){.host = host_clock, .host_serial = last_serial});
    if (locked)
        checker_unlock();
}

bool operation_follows_by_relay(struct operation *operation, struct moment moment)
{
    for (const struct knowledge *before = NULL;
         before != operation->knowledge && !operation_follows(operation, moment);) {
        before = operation->knowledge;
        for (size_t i = 0; i < MAX_RELAYS && relays[i]; i++)
            if (relays[i] != operation && operation_follows(operation, relays[i]->moment))
                operation_learn(operation, relays[i]->knowledge);
    }
    return operation_follows(operation, moment);
}

/* ---- The host ---- */

static void do_duties_of_wait(struct moment moment)
{
    struct slot_work *slot = &slots[moment.slot];

    while (slot->first_awaited && slot->first_awaited->moment.tick <= moment.tick) {
        struct operation *operation = slot->first_awaited;
        slot->first_awaited = operation->next_awaited;
        operation->next_awaited = NULL;
        operation->is_awaited = false;
        for (struct duty **link = &operation->duties; *link;) {
            struct duty *duty = *link;
            if (!duty->waited_for) {
                link = &duty->next;
                continue;
            }
            *link = duty->next;
            duty->waited_for(duty, operation);
        }
        operation_release(operation);
    }
}

static void announce(void)
{
    static struct clock *announced;

    for (duties_running++; duties_running == 1 && announced != host_clock;) {
        struct clock *earlier = announced;
        announced = clock_hold(host_clock);
        clock_each_advance(earlier, announced, do_duties_of_wait);
        clock_release(earlier);
    }
    duties_running--;
}

static void host_learn(struct clock *clock)
{
    clock_join(&host_clock, clock);
    next_serial();
    announce();
}

bool is_news_to_host(struct operation *marker)
{
    operation_finish(marker);
    return adds_to(marker->knowledge->work, host_clock);
}

void host_waited_for(struct operation *marker)
{
    operation_finish(marker);
    host_learn(marker->knowledge->work);
}

void host_saw_start(struct operation *operation)
{
    operation_start(operation);
    clock_add(&host_clock, operation->moment);
    host_learn(operation->knowledge->work);
}

void host_hears(struct moment moment)
{
    struct knowledge heard = knowledge_at(moment);

    host_learn(heard.work);
    clock_release(heard.work);
}

void host_glimpses(struct moment moment)
{
    struct knowledge heard = knowledge_at(moment);

    clock_join(&glimpsed, heard.work);
    clock_release(heard.work);
}

bool host_has_glimpsed(struct moment moment)
{
    return clock_has(glimpsed, moment);
}

bool host_knows(struct moment moment)
{
    return clock_has(host_clock, moment);
}

bool host_follows_by_relay(struct moment moment)
{
    for (const struct clock *before = NULL; before != host_clock && !host_knows(moment);) {
        before = host_clock;
        for (size_t i = 0; i < MAX_RELAYS && relays[i]; i++)
            if (host_knows(relays[i]->moment))
                host_learn(relays[i]->knowledge->work);
    }
    return host_knows(moment);
}
