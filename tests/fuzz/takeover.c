/*
 * What hip-run reads of a program or library to find its HIP, and the paths that it makes of that. None is opened.
 *
 * fuzz-sources: tools/hip-run/takeover/elf_file.c tools/hip-run/takeover/paths.c
 * fuzz-seeds: tests/fuzz/takeover-seed.so
 */
#include <assert.h>
#include <string.h>

#include "fuzz.h"
#include "hip-run/takeover/elf_file.h"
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct elf_file file;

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
