/*
 * Plain and compressed bundles, with a size and with none.
 *
 * fuzz-sources: src/codeobj/[a-z]*.c
 * fuzz-packages: libelf msgpack-c/msgpack zlib libzstd
 * fuzz-seeds: tests/codeobj/plain.bundle tests/codeobj/compressed.bundle tests/codeobj/generic.bundle
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "codeobj/codeobj.h"
#include "fuzz.h"

#define MAX_INPUT (1 << 20)

static void load(const void *data, size_t size)
{
    struct co_image image;
    struct co_object *object;
    struct co_error error;

    if (co_select(data, size, "amdgcn-amd-amdhsa--gfx1030", true, &image, &error) != CO_OK)
        return;
    if (co_object_open(&image, &object, &error) == CO_OK)
        co_object_close(object);
    free(image.owned);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char *guarded;

    if (!guarded) {
        guarded = mmap(NULL, CO_MAX_BUNDLE_SIZE + MAX_INPUT, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mprotect(guarded, MAX_INPUT, PROT_READ | PROT_WRITE) != 0)
            abort();
    }
    load(data, size);
    if (size <= MAX_INPUT)
        load(memcpy(guarded + MAX_INPUT - size, data, size), CO_SIZE_UNKNOWN);
    return 0;
}
