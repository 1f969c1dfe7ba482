#include "common/layout.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"
#include "layout_config.h"

static const struct {
    const char *file;
    const char *build_folder;
} parts[] = {
    [LAYOUT_DROPINS] = {"libamdhip64.so.6", BUILD_DROPINS},
    [LAYOUT_VIRTUAL_GPU] = {"libhip-vgpu.so", "../vgpu"},
    [LAYOUT_CHECKER] = {"libhip-check.so", "../vgpu/check"},
    [LAYOUT_TRACER] = {"libhip-trace.so", "../trace"},
};

char *layout_self(void)
{
    char *path = realpath("/proc/self/exe", NULL);
    if (!path)
        cli_fail("cannot read /proc/self/exe: %s (is /proc mounted?)", strerror(errno));
    return path;
}

/* Only the folder is resolved: the file may be a link whose name matters to the loader. */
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

char *layout_find(enum layout_part part)
{
    char *self = layout_self();
    const char *base = dirname(self);
    char *marker = find_in(base, "../common", "layout_config.h");
    char *path = find_in(base, marker ? parts[part].build_folder : INSTALLED_PRIVATE_LIBDIR, parts[part].file);
    free(marker);
    free(self);
    return path;
}
