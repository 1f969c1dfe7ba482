/* Turns what the checks know of an access or an allocation into a report. */
#pragma once

#include "checker/host/trail.h"
#include "checker/report/report.h"

enum error_kind {
    ERROR_OUT_OF_BOUNDS,
    ERROR_USE_AFTER_FREE,
    ERROR_DOUBLE_FREE,
    ERROR_UNWRITTEN,
    ERROR_STREAM_RACE,
    ERROR_LDS_RACE,
    ERROR_LDS_RANGE,
};

/* Who made an access: a thread of a kernel, or a call of the host. */
struct actor {
    const char *name; /* interned or static */
    bool is_kernel;
    uint32_t block[3];
    uint32_t thread[3];
    uint64_t pc;
    const struct host_site *site;      /* of a call, or NULL */
    const struct operation *operation; /* NULL when its stream is not known */
};

struct finding {
    enum error_kind kind;
    struct actor actor;
    enum use use;
    uint64_t address; /* an offset, in LDS */
    uint64_t size;
    const struct allocation *allocation; /* the one concerned or the nearest, or NULL */
    uint32_t lds_size;
    struct conflict conflict; /* of a race between streams; only `use` for one in LDS */
    struct actor rival;       /* of a race in LDS */
};

void report_finding(const struct finding *finding);
