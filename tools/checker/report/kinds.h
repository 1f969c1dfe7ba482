/* The kinds of finding, which kinds.def lists. hip-run and the checker share this. */
#pragma once

#include <stdbool.h>

enum report_kind {
#define KIND(constant, name, severity, title) REPORT_##constant,
#include "checker/report/kinds.def"
#undef KIND
    REPORT_KIND_COUNT
};

enum report_severity {
    SEVERITY_ERROR,
    SEVERITY_WARNING,
};

struct report_kind_facts {
    const char *name; /* as in suppression files */
    enum report_severity severity;
    const char *title;
};

extern const struct report_kind_facts report_kinds[REPORT_KIND_COUNT];

static inline bool report_kind_is_error(enum report_kind kind)
{
    return report_kinds[kind].severity == SEVERITY_ERROR;
}

/* Whether the finding's places are alike to blame. In the other kinds, the later places only explain the first. */
static inline bool report_kind_has_equal_places(enum report_kind kind)
{
    return kind == REPORT_STREAM_RACE || kind == REPORT_HOST_RACE || kind == REPORT_GLOBAL_RACE ||
           kind == REPORT_SHARED_RACE || kind == REPORT_HANG;
}

static inline const char *report_kind_severity(enum report_kind kind)
{
    return report_kind_is_error(kind) ? "error" : "warning";
}
