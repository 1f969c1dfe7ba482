/*
 * What hip-run reads of a program or library to find its HIP, and the paths that it makes of that. None is opened.
 * The start of the input is also taken for two environments: that of a launcher, and the one that it gives a child.
 *
 * fuzz-sources: tools/hip-run/takeover/elf_file.c tools/hip-run/takeover/paths.c
 * fuzz-seeds: tests/fuzz/takeover-seed.so
 * fuzz-examples: tests/fuzz/support/environments.txt
 */
#include <assert.h>
#include <string.h>

#include "fuzz.h"
#include "hip-run/takeover/elf_file.h"
#include "hip-run/takeover/inherited.c" // NOLINT(bugprone-suspicious-include): it saves once, at the start
#include "hip-run/takeover/paths.h"
#include "support/surroundings.h"

static void use_string(const struct elf_file *file, const char *text)
{
    char path[PATH_MAX];

    if (!text)
        return;
    assert(text >= file->bytes && text + strlen(text) < file->bytes + file->size);
    assert(!library_has_stem(text, "libamdhip64") || strstr(text, ".so"));
    library_major_version(text);
    if (path_expand(path, text, strcspn(text, ":"), "/opt/rocm/lib"))
        assert(strlen(path) < sizeof(path));
}

#define ENVIRONMENT_BYTES 256

/* Splits `lines` in place. The first is that of INHERITED_VARIABLE, and an empty one ends the launcher's. */
static void restore_environment(char *lines)
{
    char *entries[ENVIRONMENT_BYTES + 4] = {NULL};
    char **real = environ;
    size_t count = 0;

    for (char *line; (line = strsep(&lines, "\n"));)
        entries[count++] = *line ? line : NULL;
    environ = entries;
    save_all();
    environ = real;

    char **child = entries + count_entries(entries) + 1;
    size_t bytes = inherited_room(child);
    void *room = malloc(bytes + 1);
    if (bytes)
        assert(count_entries(inherited_restore(child, room)) >= count_entries(child));
    free(room);
    for (; saved_count > 0; saved[saved_count] = NULL)
        free(saved[--saved_count]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct elf_file file;
    char lines[sizeof(INHERITED_VARIABLE "=") + ENVIRONMENT_BYTES] = INHERITED_VARIABLE "=";

    memcpy(lines + strlen(lines), data, size < ENVIRONMENT_BYTES ? size : ENVIRONMENT_BYTES);
    restore_environment(lines);
    if (!elf_file_open(&file, fuzz_file(data, size)))
        return 0;
    use_string(&file, elf_file_string(&file, DT_SONAME));
    use_string(&file, elf_file_string(&file, DT_RPATH));
    use_string(&file, elf_file_string(&file, DT_RUNPATH));
    use_string(&file, elf_file_needed(&file, "libc"));
    elf_file_uses_static_tls(&file);
    elf_file_newest_hip_version(&file);
    elf_file_close(&file);
    return 0;
}
