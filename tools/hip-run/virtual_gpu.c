#include "hip-run/virtual_gpu.h"

#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/probe.h"
#include "common/virtual_target.h"
#include "hip-run/environment.h"
#include "hip-run/target.h"
#include "vgpu/base/settings.h"

static void read_settings(struct settings *settings)
{
    const char *problem = settings_read(settings);
    if (problem)
        cli_fail("%s", problem);
}

static bool is_set(const char *name)
{
    const char *value = getenv(name);
    return value && value[strspn(value, " \t\r\n")];
}

static void choose_target(const char *command, const struct command_files *files)
{
    const struct chip *chip = target_choose(files);
    if (!chip || chip == &chips[0])
        return;
    environment_set("VGPU_ARCH", chip->name);
    cli_note("the virtual GPU is a %s, for which %s has code; --arch names another", chip->name, command);
}

static void check_rocr(const struct settings *settings, const struct command_files *files)
{
    for (uint32_t i = 0; i < settings->gpu_count; i++) {
        const struct chip *chip = settings->gpus[i].chip;
        const char *rocr = target_rocr_too_old(files, chip);
        if (rocr)
            cli_fail("the command's ROCr (%s) is too old for %s, which needs that of ROCm %u.%u or later. Install one "
                     "(Debian's libhsa-runtime64-1, AMD's hsa-rocr or conda-forge's rocr-runtime), and put its folder "
                     "in LD_LIBRARY_PATH",
                     rocr, chip->name, chip->oldest_rocm / 100, chip->oldest_rocm % 100);
    }
}

void virtual_gpu_select(const char *command, const char *why_no_gpu)
{
    struct command_files files = command_files(command);
    struct settings settings;

    if (virtual_target_wants_xnack() && !is_set("VGPU_PROFILE"))
        environment_set("VGPU_PROFILE", "xnack");
    if (!is_set("VGPU_ARCH"))
        choose_target(command, &files);
    read_settings(&settings);
    check_rocr(&settings, &files);
    command_files_release(&files);
    if (why_no_gpu)
        cli_note("using the virtual GPU, as there is no AMD GPU: %s. It is a %s", why_no_gpu,
                 settings.gpus[0].chip->name);

    if (probe_on_virtual_gpu())
        return;
    environment_preload(LAYOUT_VIRTUAL_GPU);
    /* Open MPI 6 would write over the code of the virtual GPU's mmap(). */
    if (!getenv("OMPI_MCA_memory"))
        environment_set("OMPI_MCA_memory", "^patcher");
}
