/*
 * The order that a program has asked for. When its work really ran plays no part in what counts as ordered.
 *
 * Operations form a graph whose edges say "comes before": streams, events, the null stream's rules and the edges of
 * HIP's graphs all become such edges. An operation starts once those before it have finished. It then gets a moment,
 * and the knowledge of all of them. A marker is an operation that only gathers edges, and has no moment.
 *
 * Order can also come through memory: an operation that reads a flag *hears* the one that wrote it.
 *
 * Host threads share one clock. They order themselves by atomics and locks that the checker cannot see, so what one
 * has waited for counts for all, from the moment that its call returns. pace.h puts that moment off.
 */
#pragma once

#include <stdatomic.h>

#include "checker/host/slot.h"
#include "util/list.h"

/* What comes before an operation. It changes only until the operation starts, and is replaced after that. */
struct knowledge {
    struct clock *work;      /* by edges and through memory. Its own moment is left out, so that many share a clock */
    struct clock *host;      /* all that the host had waited for at `host_serial` */
    uint64_t host_serial;    /* whatever the host did before this comes before */
    struct knowledge *older; /* which a device thread may still be reading */
};

/* When an operation finishes. */
enum ending {
    ENDS_AT_ONCE,     /* as soon as it can start: the call's arguments say all that it does */
    ENDS_WHEN_TOLD,   /* by operation_finish(), since the checker sees it run */
    ENDS_WHEN_PASSED, /* when something after it starts, or the host waits for it */
};

enum work {
    WORK_OTHER,
    WORK_KERNEL,
    WORK_WHOLE_GRAPH, /* of a runtime that does not tell the nodes */
};

struct operation;
struct span;

/* Work that hangs on an operation. Either function may be NULL. The last of the two to be called may free it. */
struct duty {
    struct duty *next;
    void (*finished)(struct duty *duty, struct operation *operation);
    void (*waited_for)(struct duty *duty,
                       struct operation *operation); /* by the host; `finished` is not called after */
};

struct operation {
    /* Device threads read these without the lock, once it has started. */
    struct moment moment;
    uint64_t serial; /* its place among all calls of the process */
    _Atomic(struct knowledge *) knowledge;
    struct clock *host_at_call;
    atomic_bool unchecked; /* its place in the order is not known, so it takes no part in races */
    enum work work;

    struct label label;
    enum ending ending;
    bool order_unknown; /* it waits for something that the checker does not follow, and so does all after it */
    bool is_open;       /* more edges to it may come */
    bool has_packets, started, finished, was_heard;
    unsigned references;
    struct lane *lane; /* NULL for a marker */
    struct list edges_in, edges_out;
    struct list link; /* among the unfinished ones */
    struct duty *duties;
    struct operation *next_ready, *next_awaited;
    bool is_awaited;
    struct span *span; /* of the call that made it, or NULL */
    unsigned times_overtaken;
    uint64_t overtaken_in;
};

uint64_t next_serial(void);

/* The operations that a thread makes between these two are of one call. The first needs no lock. */
void order_call_begins(void);
void order_call_ends(void);

/* An open operation, or without a lane a marker. The caller gets one reference. */
struct operation *operation_create(struct lane *lane, const struct label *label);
/* `earlier` may be NULL. */
void operation_after(struct operation *operation, struct operation *earlier);
void operation_close(struct operation *operation);
/* Ends an open marker that nothing follows, without regard to its edges. A program may ask a million times. */
void operation_abandon(struct operation *marker);
struct operation *operation_hold(struct operation *operation);
void operation_release(struct operation *operation);
/* Drops the reference in `*place`, and stores a new one. */
void operation_store(struct operation **place, struct operation *operation);

void operation_add_duty(struct operation *operation, struct duty *duty);
void operation_set_ending(struct operation *operation, enum ending ending);

/* The operation is seen to start, or to end. So all before it has finished. */
void operation_start(struct operation *operation);
void operation_finish(struct operation *operation);

/* No lock. */
static inline bool operation_follows(const struct operation *operation, struct moment moment)
{
    const struct knowledge *known = atomic_load_explicit(&operation->knowledge, memory_order_acquire);

    return moment.slot == operation->moment.slot || clock_has(known->work, moment) || clock_has(known->host, moment);
}

/* Whether every operation that has yet to finish follows `moment`. It may miss that. No lock. */
bool everything_follows(const struct operation *witness, struct moment moment);

/* From now on `listener`, and all after it, come after `moment` and after what that came after. */
void operation_hears(struct operation *listener, const struct moment *moment);
/* The same for all that the host has done so far. It takes the lock itself, unless the thread has it. */
void operation_hears_host(struct operation *listener);
/* Whether `moment` comes before, by what an operation that it has heard went on to hear. It is the last test of a race.
 */
bool operation_follows_by_relay(struct operation *operation, struct moment moment);

/* Finishes a marker that has been seen to end, and gives whether the host has yet to learn of any work before it. */
bool is_news_to_host(struct operation *marker);
/* The host has seen a marker end, or an operation start. */
void host_waited_for(struct operation *marker);
void host_saw_start(struct operation *operation);
void host_hears(struct moment moment);
/*
 * The host has polled a kernel's plain store. That is no release, so it orders no later work. But the host's own
 * accesses are not held against what came before the store.
 */
void host_glimpses(struct moment moment);
bool host_has_glimpsed(struct moment moment);
bool host_knows(struct moment moment);
bool host_follows_by_relay(struct moment moment);

/* No lock. */
static inline void operation_place(const struct operation *operation, struct report_place *place)
{
    label_place(&operation->label, place);
}
