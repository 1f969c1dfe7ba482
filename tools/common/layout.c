#include "common/layout.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "common/cli.h"
#include "layout_config.h"

static const struct {
    const char *file;
    const char *build_folder;
    const char *purpose;
} parts[] = {
    [LAYOUT_DROPINS] = {"libamdhip64.so.6", BUILD_DROPINS, "the drop-in library"},
    [LAYOUT_AUDITOR] = {"libhip-audit.so", "../hip-run", "the library that steers the loader"},
    [LAYOUT_CHILDREN] = {"libhip-children.so", "../hip-run", "the library that follows child processes"},
    [LAYOUT_TOOLCHAIN] = {"rocm/bin/hipcc", ".", "the compiler's wrapper, which only an installation has"},
    [LAYOUT_VIRTUAL_GPU] = {"libhip-vgpu.so", "../vgpu", "the virtual GPU"},
    [LAYOUT_CHECKER] = {"libhip-check.so", "../checker", "the library for --check"},
    [LAYOUT_CHECKER_ADAPTER] = {"libhip-check-system.so", "../checker", "the library for --check on AMD's runtime"},
    [LAYOUT_JUNIT] = {"libhip-junit.so", "../hip-run", "the library for --junit"},
    [LAYOUT_COUNTERS] = {"libhip-counters.so", "../counters", "the library for --counters"},
    [LAYOUT_ROCTX] = {"libhip-roctx.so", "../hip-run", "the library that records roctx ranges"},
    [LAYOUT_DEBUG_AGENT] = {"libhip-debug.so", "../debugger", "the library for --debug"},
    [LAYOUT_DEBUG_SCRIPT] = {"start_gdb.py", "../debugger", "the script for gdb"},
    [LAYOUT_BENCH_HIP] = {"libhip-bench-hip.so", "../hip-bench", "the benchmark of HIP"},
    [LAYOUT_BENCH_HSA] = {"libhip-bench-hsa.so", "../hip-bench", "the benchmark of raw HSA"},
};

/* Resolves links in the folder only: the file may itself be a link, whose name matters to the dynamic loader. */
static char *find_in(const char *base, const char *folder, const char *file)
{
    char *joined = cli_format("%s/%s", folder[0] == '/' ? "" : base, folder);
    char *resolved = realpath(joined, NULL);
    char *path = resolved ? cli_format("%s/%s", resolved, file) : NULL;
    free(joined);
    free(resolved);
    if (path && access(path, R_OK) == 0)
        return path;
    free(path);
    return NULL;
}

char *layout_own_folder(void)
{
    /* AT_BASE is 0 when the loader was run as a command, and /proc/self/exe is then the loader. */
    const char *name = getauxval(AT_BASE) ? "/proc/self/exe" : (const char *)getauxval(AT_EXECFN);
    char *self = realpath(name, NULL);
    if (!self)
        cli_fail("cannot read %s: %s (is /proc mounted?)", name, strerror(errno));
    return dirname(self);
}

char *layout_need(enum layout_part part)
{
    char *base = layout_own_folder();
    char *build_marker = find_in(base, "../common", "layout_config.h");
    char *path = find_in(base, build_marker ? parts[part].build_folder : INSTALLED_PRIVATE_LIBDIR, parts[part].file);
    if (!path)
        cli_fail("%s (%s) is missing from this %s of libhip", parts[part].purpose, parts[part].file,
                 build_marker ? "build" : "installation");
    free(build_marker);
    free(base);
    return path;
}
