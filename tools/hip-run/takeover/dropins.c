#include "hip-run/takeover/dropins.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/layout_config.h"
#include "hip-run/takeover/audit.h"
#include "hip-run/takeover/elf_file.h"
#include "hip-run/takeover/own_rocm.h"
#include "hip-run/takeover/paths.h"

static const struct {
    const char *file;
    unsigned soname_version;
} dropins[DROPIN_NONE] = {
    [DROPIN_5_2] = {HIP_STEM ".so.5", 5},
    [DROPIN_5_7] = {"5.7/" HIP_STEM ".so.5", 5},
    [DROPIN_6] = {HIP_STEM ".so.6", 6},
    [DROPIN_7] = {HIP_STEM ".so.7", 7},
};

static char folder[PATH_MAX];
static char core[PATH_MAX];
static char paths[DROPIN_NONE][PATH_MAX];

static bool has_core(void)
{
    return path_format(core, "%s/" CORE_STEM ".so", folder) && access(core, F_OK) == 0;
}

static bool find_auditor(char out[PATH_MAX])
{
    const char *list = getenv("LD_AUDIT");

    for (size_t length; list && *list; list += length + (list[length] != '\0')) {
        length = strcspn(list, ":");
        if (path_format(out, "%.*s", (int)length, list) && strcmp(basename(out), AUDITOR_FILE) == 0)
            return true;
    }
    return false;
}

/* An installation has the drop-ins beside this library, and a build has them in a folder of their own. */
static bool find_folder(void)
{
    static char in_build[PATH_MAX];
    static char auditor[PATH_MAX];

    if (!find_auditor(auditor) || !path_folder(folder, auditor))
        return false;
    if (has_core())
        return true;
    if (!path_format(in_build, "%s/" BUILD_DROPINS, folder) || !path_resolve(folder, in_build))
        return false;
    /*
     * The loader would expand a dollar sign in the resolved path, so in that case the path through /proc that hip-run
     * gave is kept.
     */
    return (!strchr(folder, '$') || path_format(folder, "%s", in_build)) && has_core();
}

bool dropins_start(void)
{
    bool found = find_folder();
    for (int i = 0; found && i < DROPIN_NONE; i++)
        found = path_format(paths[i], "%s/%s", folder, dropins[i].file);
    return found;
}

const char *dropins_folder(void)
{
    return folder;
}

const char *dropins_core(void)
{
    return core;
}

const char *dropin_path(enum dropin dropin)
{
    return paths[dropin];
}

unsigned dropin_soname_version(enum dropin dropin)
{
    return dropins[dropin].soname_version;
}

/* `newest` is the file's newest symbol version, which tells the release where the names do not. */
static enum dropin dropin_for(unsigned soname_version, unsigned newest)
{
    /* HIP 7.0 gave its new functions the version hip_6.5. */
    if (!soname_version && newest)
        soname_version = newest >= 605 && newest < 700 ? 7 : newest / 100;

    switch (soname_version) {
    case 5:
        return newest > 502 ? DROPIN_5_7 : DROPIN_5_2;
    case 6:
        return DROPIN_6;
    case 7:
        return DROPIN_7;
    default:
        return DROPIN_NONE;
    }
}

enum dropin dropin_for_name(const char *name)
{
    return dropin_for(library_major_version(name), 0);
}

struct runtime_file runtime_file_identify(const char *path)
{
    struct runtime_file runtime = {NOT_A_RUNTIME, DROPIN_NONE};
    struct elf_file file;
    if (!elf_file_open(&file, path))
        return runtime;

    const char *soname = elf_file_string(&file, DT_SONAME);
    unsigned newest = elf_file_newest_hip_version(&file);
    bool named_so = library_has_stem(path, HIP_STEM) || library_has_stem(soname, HIP_STEM);
    /* A tool that wraps HIP's functions defines their versions too, but drives no GPU itself. */
    bool acts_so = newest && elf_file_needed(&file, ROCR_STEM) && !elf_file_needed(&file, HIP_STEM);

    if (named_so || acts_so) {
        unsigned version = named_so ? library_major_version(soname) : 0;
        runtime.kind = elf_file_needed(&file, CORE_STEM) ? RUNTIME_OF_LIBHIP : RUNTIME_OF_OTHERS;
        runtime.dropin = dropin_for(version || !named_so ? version : library_major_version(path), newest);
    }
    elf_file_close(&file);
    return runtime;
}
