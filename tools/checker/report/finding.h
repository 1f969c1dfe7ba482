/* A report with its names demangled and its addresses turned into call stacks. It needs report_lock() throughout. */
#pragma once

#include "checker/report/report.h"
#include "checker/report/source.h"

struct finding_place {
    const struct report_place *given;
    const char *kernel; /* demangled, or NULL */
    struct stack device_stack;
    struct stack host_stack;
};

struct finding {
    const struct report *given;
    char *message; /* the kind's title and the check's own text */
    struct finding_place made;
    struct finding_place freed;
    /* `at` and then `others`. A report without `at`, such as a leak, took place where its memory was made. */
    size_t place_count;
    struct finding_place places[];
};

static inline bool report_place_is_known(const struct report_place *place)
{
    return place->kernel || place->call || place->site.id || place->pc;
}

/* The place that says where the finding is: see `places` above. */
static inline const struct report_place *report_first_place(const struct report *report)
{
    return report_place_is_known(&report->at) ? &report->at : &report->memory.made;
}

/* The finding points into `report`. */
struct finding *finding_create(const struct report *report, const char *text);
void finding_destroy(struct finding *finding);

/* Equal for findings that the user would mend as one: of one kind, at the same source lines. Also between runs. */
uint64_t finding_identity(const struct finding *finding);
