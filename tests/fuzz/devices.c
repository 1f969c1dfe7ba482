/*
 * The list in HIP_VISIBLE_DEVICES. It must select each GPU at most once, and no other.
 *
 * fuzz-sources: src/ctx/lifecycle/visible.c src/util/options.c src/util/log.c
 */
#include <assert.h>
#include <stdlib.h>

#include "ctx/lifecycle/visible.h"
#include "fuzz.h"
#include "support/surroundings.h"
#include "util/macros.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const uuids[] = {"GPU-8932f937d72c4106", "GPU-8932aaaaaaaaaaaa", "GPU-XX", ""};
    unsigned order[ARRAY_SIZE(uuids)];
    unsigned seen = 0;
    char *list = fuzz_text(data, size);

    unsigned count = visible_devices("HIP_VISIBLE_DEVICES", list, uuids, ARRAY_SIZE(uuids), order);
    for (unsigned i = 0; i < count; i++) {
        assert(order[i] < ARRAY_SIZE(uuids) && !(seen & 1U << order[i]));
        seen |= 1U << order[i];
    }
    free(list);
    return 0;
}
