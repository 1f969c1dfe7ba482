/*
 * A kpack archive: its table, each entry, and the search for a unit's code.
 *
 * fuzz-sources: src/codeobj/[a-z]*.c
 * fuzz-packages: libelf msgpack-c/msgpack zlib libzstd
 * fuzz-seeds: tests/codeobj/kpack/plain.kpack tests/codeobj/kpack/compressed.kpack tests/codeobj/kpack/whole.kpack
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "codeobj/kpack_search.h"
#include "fuzz.h"
#include "support/surroundings.h"

/* Backwards, so that the first extraction has to step over frames. */
static void extract_all(struct co_kpack *archive, int file)
{
    for (size_t i = co_kpack_count(archive); i-- > 0;) {
        const struct co_kpack_entry *entry = co_kpack_entry(archive, i);
        struct co_image image;
        struct co_error error;
        size_t chosen = 0;

        assert(i == 0 || strcmp(entry[-1].unit, entry->unit) <= 0);
        if (strcmp(entry->target, "gfx90a") == 0) {
            assert(co_kpack_choose(archive, entry->unit, "gfx90a:xnack-", &chosen) > 0);
            assert(strcmp(co_kpack_entry(archive, chosen)->unit, entry->unit) == 0);
        }
        if (co_kpack_extract(archive, file, i, &image, &error) == CO_OK)
            free(image.owned);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *path = (char *)fuzz_file(data, size);
    struct co_kpack_reference reference = {.paths = &path, .path_count = 1};
    struct co_kpack_cache cache = {0};
    struct co_kpack *archive = NULL;
    struct co_kpack_found found;
    struct co_error error;
    int file = -1;

    if (co_kpack_cache_open(&cache, path, &file, &archive, &error) == CO_OK) {
        extract_all(archive, file);
        close(file);
    }
    if (co_kpack_search(&cache, &reference, "a#0", "gfx90a:sramecc+:xnack-", &found, &error) == CO_OK)
        free(found.image.owned);
    else
        assert(strstr(error.text, path));
    co_kpack_cache_release(&cache);
    return 0;
}
