#include "hip-run/takeover/own_rocm.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hip-run/takeover/elf_file.h"
#include "hip-run/takeover/paths.h"

static const char *library_path;

static struct {
    char file[PATH_MAX];
    char folder[PATH_MAX];
    unsigned version;
    bool by_run_path;
} displaced;

static char found[PATH_MAX];

void own_rocm_start(void)
{
    library_path = getenv("LD_LIBRARY_PATH");
}

void own_rocm_adopt(const char *path, unsigned soname_version, bool by_run_path)
{
    if (displaced.version || !path_folder(displaced.folder, path) ||
        !path_format(displaced.file, "%s/%s", displaced.folder, basename(path)))
        return;
    displaced.version = soname_version;
    displaced.by_run_path = by_run_path;
}

const char *own_rocm_folder(void)
{
    return displaced.version ? displaced.folder : NULL;
}

static bool find_in(const char *list, const char *name)
{
    return path_search(found, list, displaced.folder, name);
}

/*
 * Searches for a library that `file` needs, in the loader's order. A file with no DT_RUNPATH also inherits the run path
 * that led to it, which holds its own folder.
 */
static bool find_for(const struct elf_file *file, const char *name)
{
    const char *run_path = elf_file_string(file, DT_RUNPATH);

    if (!run_path && find_in(elf_file_string(file, DT_RPATH), name))
        return true;
    if (!run_path && displaced.by_run_path && find_in("$ORIGIN", name))
        return true;
    return find_in(library_path, name) || find_in(run_path, name);
}

static const char *find_needed(const char *stem, const char *usual_name)
{
    struct elf_file file;
    if (!displaced.version || !elf_file_open(&file, displaced.file))
        return NULL;

    const char *name = elf_file_needed(&file, stem);
    name = name ? name : usual_name;
    bool exists = name && (find_for(&file, name) || find_in("$ORIGIN", name));
    elf_file_close(&file);
    return exists ? found : NULL;
}

static bool has_soname(const char *path, const char *wanted)
{
    struct elf_file file;
    if (!elf_file_open(&file, path))
        return false;
    const char *soname = elf_file_string(&file, DT_SONAME);
    bool has = soname && strcmp(soname, wanted) == 0;
    elf_file_close(&file);
    return has;
}

const char *own_rocm_rocr(void)
{
    return find_needed(ROCR_STEM, ROCR_STEM ".so.1");
}

const char *own_rocm_brought_in(const char *name)
{
    static const char *const stems[] = {"libamd_comgr", "librocprofiler-register"};
    const char *path = library_has_stem(name, ROCR_STEM) ? own_rocm_rocr() : NULL;

    for (size_t i = 0; i < sizeof(stems) / sizeof(*stems); i++)
        if (library_has_stem(name, stems[i]))
            path = find_needed(stems[i], NULL);
    return path && has_soname(path, name) ? path : NULL;
}

const char *own_rocm_private_copy(const char *soname)
{
    struct elf_file file;
    if (!displaced.version || !elf_file_open(&file, displaced.file))
        return NULL;
    bool exists = find_for(&file, soname);
    elf_file_close(&file);
    /*
     * A copy under another soname is not wanted: it has symbol versions of its own, and can be loaded beside the
     * system's.
     */
    return exists && has_soname(found, soname) ? found : NULL;
}

/* A distribution's folder may hold the hiprtc of several releases. */
static bool is_own_hiprtc(const char *path)
{
    struct elf_file file;
    if (!library_has_stem(path, HIPRTC_STEM) || !elf_file_open(&file, path))
        return false;
    unsigned version = library_major_version(elf_file_string(&file, DT_SONAME));
    elf_file_close(&file);
    return version == 0 || version == displaced.version;
}

static bool find_hiprtc_in(int folder)
{
    static _Alignas(struct dirent64) char entries[4096];

    for (ssize_t size; (size = getdents64(folder, entries, sizeof(entries))) > 0;) {
        const struct dirent64 *entry;
        for (ssize_t at = 0; at < size; at += entry->d_reclen) {
            entry = (const struct dirent64 *)(entries + at);
            if (path_format(found, "%s/%s", displaced.folder, entry->d_name) && is_own_hiprtc(found))
                return true;
        }
    }
    return false;
}

const char *own_rocm_hiprtc(void)
{
    int folder = displaced.version ? open(displaced.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder < 0)
        return NULL;

    bool exists = find_hiprtc_in(folder);
    close(folder);
    /* Before ROCm 7, AMD's runtime has the compiler's functions in itself as well. */
    return exists ? found : displaced.version < 7 ? displaced.file : NULL;
}
