/* Whether the code in a file can run on a GPU. */
#pragma once

#include "hip-inspect/contents.h"

#define MAX_GPUS 64

struct verdict {
    char *gpu; /* a target id */
    bool runs;
    size_t units_without_code;
    char *target; /* the one that the first usable translation unit gives, or NULL */
    char *reason; /* why it does not run, or NULL */
};

enum gpu_source {
    GPUS_HERE,
    GPUS_NAMED,
    GPUS_VIRTUAL, /* there is none here, so those that hip-run offers */
};

struct verdicts {
    enum gpu_source source;
    char *why_no_gpu;
    struct verdict gpus[MAX_GPUS]; /* one for each different target id */
    size_t count;
};

/* Takes a target id as a user typed it, and exits with a message if it is none. */
void verdicts_add_named(struct verdicts *verdicts, const char *text);
/* Asks ROCr. */
void verdicts_add_present(struct verdicts *verdicts);

void verdicts_reach(struct verdicts *verdicts, struct contents *contents);
void verdicts_release(struct verdicts *verdicts);
