/*
 * A binary's reference to kpack archives, and the variables that change its paths. No path is opened.
 *
 * fuzz-sources: src/codeobj/[a-z]*.c
 * fuzz-packages: libelf msgpack-c/msgpack zlib libzstd
 * fuzz-seeds: tests/codeobj/kpack/reference
 */
#include "codeobj/kpack_reference.h"

#include <assert.h>
#include <limits.h>
#include <string.h>

#include "fuzz.h"
#include "support/surroundings.h"

struct input {
    const void *data;
    size_t size;
    bool own_paths_only;
};

static void read_reference(void *context)
{
    const struct input *input = context;
    struct co_kpack_reference reference = {0};
    struct co_error error;

    if (co_kpack_reference_read(input->data, input->size, "/opt/lib/a.so", &reference, &error) == CO_OK) {
        assert(reference.path_count > 0 && strlen(reference.name) < PATH_MAX);
        for (size_t i = 0; i < reference.path_count; i++)
            assert(input->own_paths_only ? reference.paths[i][0] == '/' : reference.paths[i][0] != '\0');
    }
    co_kpack_reference_release(&reference);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char sound[] = "\202\253kernel_name\241a\262kpack_search_paths\221\241b";

    fuzz_accepts_environment(NULL, 0, read_reference, &(struct input){data, size, true});
    fuzz_accepts_environment(data, size, read_reference, &(struct input){sound, sizeof(sound), false});
    return 0;
}
