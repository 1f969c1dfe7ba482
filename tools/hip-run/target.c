#include "hip-run/target.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "codeobj/codeobj.h"
#include "codeobj/kpack_search.h"
#include "common/cli.h"
#include "common/virtual_target.h"
#include "hip-run/takeover/elf_file.h"
#include "hip-run/takeover/own_rocm.h"

/* The GPU code of one file. */
struct code {
    bool exists;
    uint64_t fits; /* bit N: it runs on chips[N] */
    char *targets; /* those of its bundle, as text, or NULL */
};

/* A file's translation units are built for the same targets, so its first bundle speaks for all. */
static void read_bundle(const Elf_Data *data, struct code *code)
{
    struct co_bundle *bundle = NULL;
    struct co_error error;
    size_t entry;

    if (co_bundle_open(data->d_buf, data->d_size, &bundle, &error) != CO_OK)
        return;
    code->exists = co_bundle_count(bundle) > 0;
    for (size_t i = 0; i < chip_count; i++) {
        char *id = virtual_target_id(&chips[i]);
        if (co_bundle_choose(bundle, id, true, &entry, &error) == CO_OK)
            code->fits |= UINT64_C(1) << i;
        free(id);
    }
    for (size_t i = 0; i < co_bundle_count(bundle); i++) {
        char *longer = cli_format("%s%s%s", i ? code->targets : "", i ? ", " : "", co_bundle_target(bundle, i));
        free(code->targets);
        code->targets = longer;
    }
    co_bundle_close(bundle);
}

/* A missing or damaged archive is left for the runtime to explain. */
static void read_archives(const char *path, const Elf_Data *data, struct code *code)
{
    struct co_kpack_reference reference = {0};
    struct co_kpack_cache cache = {0};
    struct co_error error;
    char *binary = realpath(path, NULL);
    bool readable = binary && co_kpack_reference_read(data->d_buf, data->d_size, binary, &reference, &error) == CO_OK;

    for (size_t i = 0; readable && i < chip_count; i++) {
        struct co_kpack_found found;
        char *id = virtual_target_id(&chips[i]);
        char *unit = cli_format("%s#0", reference.name);
        if (co_kpack_search(&cache, &reference, unit, id, &found, &error) == CO_OK) {
            code->exists = true;
            code->fits |= UINT64_C(1) << i;
            free(found.image.owned);
        }
        free(unit);
        free(id);
    }
    co_kpack_cache_release(&cache);
    co_kpack_reference_release(&reference);
    free(binary);
}

static const Elf_Data *section_named(Elf *elf, const char *wanted)
{
    size_t names = 0;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *handle = elf_nextscn(elf, NULL); handle; handle = elf_nextscn(elf, handle)) {
        GElf_Shdr section;
        const char *name = gelf_getshdr(handle, &section) ? elf_strptr(elf, names, section.sh_name) : NULL;
        if (name && section.sh_type == SHT_PROGBITS && section.sh_size > 0 && strcmp(name, wanted) == 0)
            return elf_rawdata(handle, NULL);
    }
    return NULL;
}

static struct code read_code(const char *path)
{
    struct code code = {0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return code;

    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    const Elf_Data *reference = section_named(elf, ".rocm_kpack_ref");
    const Elf_Data *bundles = section_named(elf, ".hip_fatbin");
    if (reference)
        read_archives(path, reference, &code);
    if (bundles && !code.exists)
        read_bundle(bundles, &code);
    elf_end(elf);
    close(descriptor);
    return code;
}

const char *target_rocr_too_old(const struct command_files *files, const struct chip *chip)
{
    struct elf_file file;

    /* With this variable set, ROCr takes every GPU for the target that the variable names. */
    if (getenv("HSA_OVERRIDE_GFX_VERSION"))
        return NULL;
    for (size_t i = 0; i < files->count; i++) {
        if (!library_has_stem(files->paths[i], ROCR_STEM) || !elf_file_open(&file, files->paths[i]))
            continue;
        /*
         * ROCr's file holds the name of each target that it knows. That is searched for, because its version numbers
         * differ between distributions.
         */
        bool knows = memmem(file.bytes, file.size, chip->name, strlen(chip->name));
        elf_file_close(&file);
        return knows ? NULL : files->paths[i];
    }
    return NULL;
}

/*
 * Ranks a chip: first by whether the command's ROCr knows it, then by how many files have code for it, then by age.
 * Zero if no file has code for it, or the program has code only for others.
 */
static uint64_t merit(const struct command_files *files, const struct code *code, size_t index)
{
    const struct chip *chip = &chips[index];
    uint64_t fitting = 0;

    for (size_t i = 0; i < files->count; i++)
        fitting += code[i].fits >> index & 1;
    if (!fitting || (code[0].exists && !(code[0].fits >> index & 1)))
        return 0;
    bool known = !target_rocr_too_old(files, chip);
    return (uint64_t)known << 62 | fitting << 32 | (UINT32_MAX - chip->oldest_rocm);
}

const struct chip *target_choose(const struct command_files *files)
{
    struct code *code = cli_need(calloc(files->count + 1, sizeof(*code)));
    const struct chip *best = NULL;
    uint64_t best_merit = 0;

    for (size_t i = 0; i < files->count; i++)
        code[i] = read_code(files->paths[i]);
    for (size_t i = 0; i < chip_count; i++) {
        uint64_t chip_merit = merit(files, code, i);
        if (chip_merit > best_merit) {
            best = &chips[i];
            best_merit = chip_merit;
        }
    }
    if (!best && code[0].targets)
        cli_note("%s has code only for %s, which the virtual GPU cannot be; build it with --offload-arch=%s",
                 files->paths[0], code[0].targets, chips[0].name);

    for (size_t i = 0; i < files->count; i++)
        free(code[i].targets);
    free(code);
    return best;
}
