/*
 * The virtual GPU's environment variables. Those that it accepts must describe a GPU that it can be.
 *
 * fuzz-sources: tools/vgpu/settings.c
 */
#include "settings.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "fuzz.h"
#include "report.h"
#include "support/surroundings.h"

/* The real one leaves by _exit(). */
void report_and_exit(enum exit_status status, const char *format, ...)
{
    char text[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    assert(status == EXIT_BAD_SETTING);
    exit(status);
}

static void read_settings(void *unused)
{
    struct settings settings;

    (void)unused;
    settings_read(&settings);
    assert(settings.gpu_count >= 1 && settings.gpu_count <= MAX_GPUS);
    assert(settings.compute_units >= 1 && settings.compute_units <= MAX_COMPUTE_UNITS);
    assert(settings.threads >= 1 && settings.vram_bytes >= 64 << 20);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_accepts_environment(data, size, read_settings, NULL);
    return 0;
}
