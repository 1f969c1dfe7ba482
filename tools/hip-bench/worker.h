/* Measures one row of one subject, in a child process: runtimes cannot share one, and a crash costs one cell only. */
#pragma once

#include <limits.h>

#include "bus.h"
#include "catalog.h"
#include "stepper.h"
#include "subjects.h"

enum outcome {
    OUTCOME_FAILED,
    OUTCOME_MEASURED,
    OUTCOME_NOT_SUPPORTED,
    OUTCOME_ABSENT, /* the module has no such row */
};

struct method {
    bool count;     /* single-step the calls, as well as timing them */
    bool count_all; /* do so even for the rows that are `time_only` */
    bool functions; /* print which functions the instructions belong to */
    bool bus;       /* count what crosses the bus, and do none of the above */
};

/* What was not measured is NAN. */
struct measurement {
    enum outcome outcome;
    char problem[512];
    double value; /* CPU nanoseconds for each call, or the row's figure */
    double counts[STEP_COUNTS];
    double packets;
    struct bus_counts bus; /* for each call */
    int version;           /* of the runtime, as hipRuntimeGetVersion() gives it; 0 for none */
    /* The device's name and the libraries' paths, as the child found them. A library that it has not loaded is "". */
    char device[256];
    char runtime[PATH_MAX];
    char rocr[PATH_MAX];
};

void worker_measure(const struct subject *subject, const struct row *row, struct method method,
                    struct measurement *measurement);

/* The ROCr that loading `runtime` brings in. The caller frees it. */
char *worker_rocr_of(const char *runtime);
