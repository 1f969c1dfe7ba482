/* What hip-bench compares: each subject is a module, and the libraries that it runs on. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    MAX_SUBJECTS = 8
};

/* The strings live as long as the process. */
struct subject {
    const char *name;
    const char *module;
    const char *runtime; /* the libamdhip64 to load, or NULL */
    const char *rocr;    /* the ROCr to load before it, or NULL for the loader's choice */
    bool is_libhip;
};

struct subjects {
    struct subject items[MAX_SUBJECTS];
    size_t count;
};

/* Adds libhip, AMD's runtime and raw HSA, all on the ROCr of AMD's runtime. `stock` is NULL to search for that. */
void subjects_add_usual(struct subjects *subjects, const char *stock, bool libhip_only);

/* Adds one that the user gave as NAME=FILE. */
void subjects_add_module(struct subjects *subjects, const char *text);
