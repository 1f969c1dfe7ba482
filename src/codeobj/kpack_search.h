/* Finds the code of one translation unit among the kpack archives that its binary refers to. */
#pragma once

#include "codeobj/kpack.h"
#include "codeobj/kpack_reference.h"

/* The tables of the archives that have been read. It starts zeroed, and one thread at a time may use it. */
struct co_kpack_cache {
    struct co_cached_kpack *first;
};

/*
 * Opens the archive at `path`, and reads its table unless the cache has it for this very file. The caller closes
 * `*file`. The archive is the cache's. CO_NO_TARGET means that there is no such file.
 */
enum co_status co_kpack_cache_open(struct co_kpack_cache *cache, const char *path, int *file, struct co_kpack **archive,
                                   struct co_error *error);
void co_kpack_cache_release(struct co_kpack_cache *cache);

struct co_kpack_found {
    struct co_image image;             /* a whole ELF, in memory of its own */
    char target[CO_MAX_ID_LENGTH + 1]; /* as its archive names it */
};

/*
 * Reads the code of `unit` ("name#index") that fits `isa` best; of equal fits, the one on the earlier path. A failure's
 * text names each path that was tried. On success the text is empty, or names damaged archives that were passed over.
 */
enum co_status co_kpack_search(struct co_kpack_cache *cache, const struct co_kpack_reference *reference,
                               const char *unit, const char *isa, struct co_kpack_found *found, struct co_error *error);
