/* The GPU code in a file. Everything here lasts until the process ends. */
#pragma once

#include "codeobj/codeobj.h"

/* One entry of a bundle. */
struct piece {
    size_t target;            /* an index in `targets` */
    struct co_object *object; /* NULL when it cannot be loaded */
    char *problem;            /* why not */
};

struct stored_bundle {
    struct co_bundle *table;
    const void *data;
    size_t size;
    struct piece *pieces; /* one for each entry of `table` */
};

/* The sum of the pieces for one target id. */
struct target {
    const char *name;
    size_t objects;
    size_t kernels;
    uint64_t bytes;
    unsigned versions; /* bit N: some object has version N */
};

struct contents {
    const char *path;
    const char *kind;
    const char *runtime; /* the HIP library that it links, or NULL */
    const char **libraries;
    size_t library_count;
    bool has_unlinked_code; /* of -fgpu-rdc */
    struct stored_bundle *bundles;
    size_t bundle_count;
    size_t compressed_count;
    size_t unreadable_count; /* of bundles, which are not in the list */
    struct target *targets;
    size_t target_count;
    char **problems; /* damage, as phrases */
    size_t problem_count;
};

/* Exits with a message if the file cannot be read or is of no known kind. */
void contents_read(const char *path, struct contents *contents);
