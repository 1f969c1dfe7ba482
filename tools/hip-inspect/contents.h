/* The GPU code that a file holds or refers to. The readers add to it, and it owns all that it points to. */
#pragma once

#include <libelf.h>

#include "codeobj/kpack_search.h"

/* One entry of a bundle or of a kpack archive. */
struct piece {
    size_t target;            /* an index in `targets` */
    struct co_object *object; /* NULL when it cannot be loaded */
    const char *problem;      /* why it cannot be loaded; one of `problems` */
};

struct stored_bundle {
    struct co_bundle *table;
    const void *data;
    size_t size;
    size_t first_piece; /* the index in `pieces` of the first entry of `table` */
};

/* The sum of the pieces for one target id. */
struct target {
    const char *name;
    size_t objects;
    size_t kernels;
    uint64_t bytes;
    unsigned versions; /* bit N: some object has version N */
};

struct strings {
    char **items;
    size_t count, capacity;
};

/* What was found in kpack archives, if the file is one or refers to some. */
struct archived_code {
    struct co_kpack_reference reference; /* for an archive: no name, and its own path */
    struct co_kpack_cache cache;
    struct strings files; /* the archives that hold some of the code */
    struct strings units; /* sorted */
};

struct contents {
    const char *path;
    const char *kind;
    void *mapping;
    size_t mapping_size;
    Elf **elves; /* kept open, since bundles and names point into them */
    size_t elf_count, elf_capacity;

    const char *runtime; /* the HIP library that it links, or NULL */
    struct strings libraries;
    bool has_unlinked_code; /* as -fgpu-rdc leaves in an object file */
    struct stored_bundle *bundles;
    size_t bundle_count, bundle_capacity;
    size_t compressed_count;
    size_t unreadable_count; /* bundles that could not be read, and so are not in `bundles` */
    struct archived_code archived;

    struct piece *pieces;
    size_t piece_count, piece_capacity;
    struct target *targets;
    size_t target_count, target_capacity;
    struct strings problems; /* a phrase for each damage that was found */
};

/* Adds `text`, which the list then owns, and returns it. */
char *strings_add(struct strings *strings, char *text);

/* Counts the translation units: each is a bundle, or a name in the archives. */
size_t contents_unit_count(const struct contents *contents);

/* Adds a piece with no code yet. The pointer is valid until the next call. `target` must outlive the contents. */
struct piece *contents_add_piece(struct contents *contents, const char *target);
/* Reads the kernels of `image` into the piece, and frees what the image owns. */
enum co_status contents_fill_piece(struct contents *contents, struct piece *piece, struct co_image *image,
                                   struct co_error *error);

void contents_release(struct contents *contents);
