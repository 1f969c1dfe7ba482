/*
 * The library's environment variables. Whatever they hold, each option must stay in its range.
 *
 * fuzz-sources: src/util/options.c src/util/log.c
 */
#include "util/options.h"

#include <assert.h>

#include "fuzz.h"
#include "support/surroundings.h"
#include "util/log.h"

static void load(void *unused)
{
    (void)unused;
    options_load();
    assert(log_level <= LOG_ALL && options.kernarg_home <= KERNARG_DEVICE && options.conservative <= 1);
    assert(options.max_hw_queues >= 1 && options.max_hw_queues <= 128);
    assert(options.queue_packets >= 64 && (options.queue_packets & (options.queue_packets - 1)) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct options defaults = options;

    bool returned = fuzz_accepts_environment(data, size, load, NULL);
    assert(returned);
    options = defaults;
    return 0;
}
