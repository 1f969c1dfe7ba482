/*
 * The virtual GPU's environment variables. Those that it accepts must describe GPUs that it can be.
 *
 * fuzz-sources: tools/vgpu/base/settings.c tools/vgpu/base/chips.c
 */
#include "base/settings.h"

#include <assert.h>

#include "fuzz.h"
#include "support/surroundings.h"

static void read_settings(void *unused)
{
    struct settings settings;

    (void)unused;
    if (settings_read(&settings))
        return;
    assert(settings.gpu_count >= 1 && settings.gpu_count <= MAX_GPUS && settings.threads >= 1);
    for (uint32_t i = 0; i < settings.gpu_count; i++) {
        const struct gpu_settings *gpu = &settings.gpus[i];
        assert(gpu->chip && gpu->vram_bytes > 0 && gpu->partition < gpu->partitions);
        assert(gpu->compute_units >= 1 && gpu->compute_units <= MAX_COMPUTE_UNITS);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_accepts_environment(data, size, read_settings, NULL);
    return 0;
}
