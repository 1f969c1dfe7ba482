/* Gives operations their moments in the slots of the clocks, and remembers for reports which operation a moment was. */
#pragma once

#include "checker/host/clock.h"
#include "checker/report/report.h"

/* What a report says about an operation, which may be long gone. */
struct label {
    const char *call;
    const char *kernel; /* mangled; NULL for other work */
    struct host_site site;
    int device;
    int stream_number; /* counted from 1 as they are created, or one of the two below */
    uint32_t node;     /* counted from 1 in its graph; 0 for other work */
};

enum {
    NULL_STREAM_NUMBER = 0,
    PER_THREAD_STREAM_NUMBER = -1,
};

/* Operations that follow each other and so can share a slot. */
struct lane;

struct lane *lane_create(void);
struct lane *lane_hold(struct lane *lane);
void lane_release(struct lane *lane);

/*
 * The next moment of a lane, for an operation that follows all in `work` and in `host`. The labels of the moments in
 * `settled`, which can be in no race any more, may be dropped.
 */
struct moment lane_advance(struct lane *lane, const struct clock *work, const struct clock *host,
                           const struct label *label, const struct clock *settled);

struct label moment_label(struct moment moment);
/* Fills the stream, the device, the call and its backtrace, the graph's node and the kernel. No lock. */
void label_place(const struct label *label, struct report_place *place);
