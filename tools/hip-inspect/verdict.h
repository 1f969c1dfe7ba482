/* Whether the code in a file can run on a GPU. */
#pragma once

#include "hip-inspect/contents.h"

#define MAX_GPUS 64

struct verdict {
    char *gpu; /* a target id */
    bool runs;
    size_t units_without_code;
    char *target; /* the code that this GPU would take from the first usable translation unit, or NULL */
    char *reason; /* why it does not run, or NULL */
};

enum gpu_source {
    GPUS_HERE,
    GPUS_NAMED,
    GPUS_VIRTUAL, /* this machine has no GPU, so the targets of the virtual GPU */
};

struct verdicts {
    enum gpu_source source;
    char *why_no_gpu;
    struct verdict gpus[MAX_GPUS]; /* one for each different target id */
    size_t count;
};

/* Adds a GPU by its target id, unless it is there already. */
void verdicts_add(struct verdicts *verdicts, const char *target);

/* Takes a list of target ids as a user typed it, and exits with a message if one is none. */
void verdicts_add_named(struct verdicts *verdicts, const char *text);

void verdicts_reach(struct verdicts *verdicts, struct contents *contents);
void verdicts_release(struct verdicts *verdicts);
