#include "hip-inspect/input.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cli.h"
#include "hip-inspect/archives.h"
#include "util/array.h"

#define STATIC_LIBRARY_MAGIC "!<arch>\n"

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void read_piece(struct contents *contents, struct co_bundle *table, size_t index)
{
    const char *target = co_bundle_target(table, index);
    struct piece *piece = contents_add_piece(contents, target);
    struct co_image image;
    struct co_error error;

    if (co_bundle_packing(table) != CO_BARE_ELF && !starts_with(target, "gfx"))
        return; /* SPIR-V, or code for another maker's GPU */
    if (co_bundle_extract(table, index, &image, &error) != CO_OK ||
        contents_fill_piece(contents, piece, &image, &error) != CO_OK)
        piece->problem = strings_add(&contents->problems, cli_format("%s: %s", target, error.text));
}

/* Gives the bytes that the bundle takes, or zero where that is not known. */
static size_t read_bundle(struct contents *contents, const void *data, size_t size)
{
    struct stored_bundle bundle = {.data = data, .size = size, .first_piece = contents->piece_count};
    struct co_error error;

    if (co_bundle_open(data, size, &bundle.table, &error) != CO_OK) {
        strings_add(&contents->problems, cli_format("%s", error.text));
        contents->unreadable_count++;
        return 0;
    }
    enum co_packing packing = co_bundle_packing(bundle.table);
    contents->compressed_count += packing == CO_ZLIB || packing == CO_ZSTD;
    cli_require_memory(ARRAY_RESERVE(contents->bundles, contents->bundle_capacity, contents->bundle_count + 1));
    contents->bundles[contents->bundle_count++] = bundle;

    for (size_t i = 0; i < co_bundle_count(bundle.table); i++)
        read_piece(contents, bundle.table, i);
    co_bundle_end_extraction(bundle.table);
    return co_bundle_stored_size(bundle.table);
}

/* The linker joins the bundles of all translation units, with padding between them. */
static void read_bundles(struct contents *contents, const char *data, size_t size)
{
    const char *end = data + size;

    for (const char *at = data; at && contents->problems.count < CO_MAX_ENTRIES; at = co_bundle_find(at, end - at)) {
        size_t taken = read_bundle(contents, at, end - at);
        at += taken ? taken : 1;
    }
}

static void read_libraries(struct contents *contents, Elf *elf, Elf_Data *data, size_t strings)
{
    GElf_Dyn entry;

    for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
        const char *name = entry.d_tag == DT_NEEDED ? elf_strptr(elf, strings, entry.d_un.d_val) : NULL;
        if (!name)
            continue;
        if (starts_with(name, "libamdhip64.so") || starts_with(name, "libhip.so"))
            contents->runtime = name;
        else if (starts_with(name, "libroc") || starts_with(name, "libhip") || starts_with(name, "librccl"))
            strings_add(&contents->libraries, cli_format("%s", name));
    }
}

static Elf *keep_open(struct contents *contents, Elf *elf)
{
    cli_require_memory(ARRAY_RESERVE(contents->elves, contents->elf_capacity, contents->elf_count + 1));
    return contents->elves[contents->elf_count++] = elf;
}

/* NULL for a section that is empty or cannot be read. */
static Elf_Data *section_data(struct contents *contents, Elf_Scn *section)
{
    Elf_Data *data = elf_getdata(section, NULL);

    if (!data)
        strings_add(&contents->problems, cli_format("a section cannot be read (%s)", elf_errmsg(-1)));
    return data && data->d_size > 0 ? data : NULL;
}

/* Follows the file's reference to kpack archives. False if it has none. */
static bool read_kpack_reference(struct contents *contents, Elf *elf, size_t names)
{
    for (Elf_Scn *handle = elf_nextscn(elf, NULL); handle; handle = elf_nextscn(elf, handle)) {
        GElf_Shdr section;
        const char *name = gelf_getshdr(handle, &section) ? elf_strptr(elf, names, section.sh_name) : NULL;
        if (!name || section.sh_type != SHT_PROGBITS || strcmp(name, ".rocm_kpack_ref") != 0)
            continue;

        Elf_Data *data = section_data(contents, handle);
        archives_follow_reference(contents, data ? data->d_buf : "", data ? data->d_size : 0);
        return true;
    }
    return false;
}

static void read_host_elf(struct contents *contents, Elf *elf)
{
    GElf_Ehdr header;
    size_t names = 0;

    if (!gelf_getehdr(elf, &header) || elf_getshdrstrndx(elf, &names) != 0 || !elf_nextscn(elf, NULL)) {
        strings_add(&contents->problems, cli_format("the ELF file is cut short, or has no table of sections"));
        return;
    }
    /* Moving the code to kpack archives leaves a useless stump of .hip_fatbin. Only linked files are so treated. */
    bool packed = elf == contents->elves[0] && read_kpack_reference(contents, elf, names);
    for (Elf_Scn *handle = elf_nextscn(elf, NULL); handle; handle = elf_nextscn(elf, handle)) {
        GElf_Shdr section;
        const char *name = gelf_getshdr(handle, &section) ? elf_strptr(elf, names, section.sh_name) : NULL;
        if (!name)
            continue;
        if (starts_with(name, "__CLANG_OFFLOAD_BUNDLE__hip") || strcmp(name, ".llvm.offloading") == 0)
            contents->has_unlinked_code = true;
        bool has_bundles = !packed && section.sh_type == SHT_PROGBITS && strcmp(name, ".hip_fatbin") == 0;
        Elf_Data *data = has_bundles || section.sh_type == SHT_DYNAMIC ? section_data(contents, handle) : NULL;
        if (data && has_bundles)
            read_bundles(contents, data->d_buf, data->d_size);
        else if (data)
            read_libraries(contents, elf, data, section.sh_link);
    }
}

static void read_static_library(struct contents *contents, Elf *archive)
{
    Elf_Cmd command = ELF_C_READ_MMAP;

    for (Elf *member; (member = elf_begin(-1, command, archive)); command = elf_next(member))
        if (elf_kind(keep_open(contents, member)) == ELF_K_ELF)
            read_host_elf(contents, member);
}

static char *map_file(const char *path, size_t *size)
{
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        cli_fail("cannot open %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        cli_fail("%s is not a regular file", path);
    if (status.st_size == 0)
        cli_fail("%s is empty", path);

    char *data = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
    if (data == MAP_FAILED)
        cli_fail("cannot read %s: %s", path, strerror(errno));
    close(descriptor);
    *size = status.st_size;
    return data;
}

void input_read(const char *path, struct contents *contents)
{
    size_t size;
    char *data = map_file(path, &size);

    /* The mapping is at least a page, so it is safe to look for magic numbers past the end of a short file. */
    bool is_elf = starts_with(data, ELFMAG);
    *contents = (struct contents){.path = path, .mapping = data, .mapping_size = size};
    elf_version(EV_CURRENT);

    if (is_elf && ((const Elf64_Ehdr *)data)->e_machine == EM_AMDGPU) {
        contents->kind = "code object";
        read_bundle(contents, data, size);
    } else if (is_elf) {
        contents->kind = "host ELF file";
        read_host_elf(contents, keep_open(contents, elf_memory(data, size)));
    } else if (starts_with(data, STATIC_LIBRARY_MAGIC)) {
        contents->kind = "static library";
        read_static_library(contents, keep_open(contents, elf_memory(data, size)));
    } else if (starts_with(data, "CCOB") || starts_with(data, "__CLANG_")) {
        contents->kind = "offload bundle";
        read_bundles(contents, data, size);
    } else if (starts_with(data, CO_KPACK_MAGIC)) {
        contents->kind = "kpack archive";
        archives_read_file(contents);
    } else {
        cli_fail("%s is not a program, a library, an offload bundle, a kpack archive or a code object%s", path,
                 starts_with(data, "#!") ? "; it is a script, so inspect the program that it starts" : "");
    }
}
