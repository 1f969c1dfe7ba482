/*
 * Target ids, as bundles, archives, ROCr and --arch give them. The input is the code's id, a zero byte and the GPU's.
 *
 * fuzz-sources: src/codeobj/target.c src/hsa_backend/quirks.c
 */
#include "codeobj/target.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "hsa_backend/quirks.h"
#include "support/surroundings.h"

static void check_fitting_targets(const char *gpu)
{
    char targets[CO_MAX_FITTING_TARGETS][CO_TARGET_SIZE];
    size_t count = co_targets_that_fit(gpu, targets);

    for (size_t i = 0; i < count; i++) {
        assert(co_target_fit(targets[i], gpu, true) > 0);
        for (size_t earlier = 0; earlier < i; earlier++)
            assert(strcmp(targets[earlier], targets[i]) != 0 || !co_target_same_processor(targets[i], gpu));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *code_name = fuzz_text(data, size);
    size_t used = strlen(code_name) < size ? strlen(code_name) + 1 : size;
    char *gpu_name = fuzz_text(data + used, size - used);
    const char *code = co_target_of_name(code_name);
    const char *gpu = co_target_of_name(gpu_name);
    uint32_t version[3];

    unsigned exact = co_target_fit(code, gpu, false);
    assert(!exact || (co_target_same_processor(code, gpu) && co_target_fit(code, gpu, true) == exact));
    assert(exact || !co_target_fit(code, gpu, true) || strstr(code, "-generic"));
    check_fitting_targets(gpu);
    hb_parse_processor(gpu, &version[0], &version[1], &version[2]);
    free(code_name);
    free(gpu_name);
    return 0;
}
