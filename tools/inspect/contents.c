#include "inspect/contents.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "codeobj/array.h"
#include "common/cli.h"

#define ARCHIVE_MAGIC "!<arch>\n"

static void *must(void *allocated)
{
    if (!allocated)
        cli_fail("out of memory");
    return allocated;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static char *add_problem(struct contents *contents, char *problem)
{
    contents->problems = must(co_array_grow(contents->problems, contents->problem_count, sizeof(char *)));
    return contents->problems[contents->problem_count++] = problem;
}

static size_t target_named(struct contents *contents, const char *name)
{
    for (size_t i = 0; i < contents->target_count; i++)
        if (strcmp(contents->targets[i].name, name) == 0)
            return i;
    if (contents->target_count == CO_MAX_ENTRIES)
        cli_fail("%s names more than %d targets", contents->path, CO_MAX_ENTRIES);
    contents->targets = must(co_array_grow(contents->targets, contents->target_count, sizeof(struct target)));
    contents->targets[contents->target_count] = (struct target){.name = name};
    return contents->target_count++;
}

static void read_piece(struct contents *contents, struct co_bundle *table, size_t index, struct piece *piece)
{
    struct co_image image = {0};
    struct co_error error;

    piece->target = target_named(contents, co_bundle_target(table, index));
    struct target *target = &contents->targets[piece->target];
    target->objects++;
    if (co_bundle_packing(table) != CO_BARE_ELF && !starts_with(target->name, "gfx"))
        return; /* SPIR-V, or code for another maker's GPU */

    enum co_status status = co_bundle_extract(table, index, &image, &error);
    if (status == CO_OK)
        status = co_object_open(&image, &piece->object, &error);
    free(image.owned);
    if (status != CO_OK) {
        piece->problem = add_problem(contents, cli_format("%s: %s", target->name, error.text));
        return;
    }
    target->bytes += image.size;
    target->kernels += co_object_kernel_count(piece->object);
    target->versions |= 1U << co_object_version(piece->object);
}

/* Gives the bytes that the bundle takes, or zero where that is not known. */
static size_t read_bundle(struct contents *contents, const void *data, size_t size)
{
    struct stored_bundle bundle = {.data = data, .size = size};
    struct co_error error;

    if (co_bundle_open(data, size, &bundle.table, &error) != CO_OK) {
        add_problem(contents, cli_format("%s", error.text));
        contents->unreadable_count++;
        return 0;
    }
    bundle.pieces = must(calloc(co_bundle_count(bundle.table) + 1, sizeof(*bundle.pieces)));
    for (size_t i = 0; i < co_bundle_count(bundle.table); i++)
        read_piece(contents, bundle.table, i, &bundle.pieces[i]);
    co_bundle_end_extraction(bundle.table);

    enum co_packing packing = co_bundle_packing(bundle.table);
    contents->compressed_count += packing == CO_ZLIB || packing == CO_ZSTD;
    contents->bundles = must(co_array_grow(contents->bundles, contents->bundle_count, sizeof(bundle)));
    contents->bundles[contents->bundle_count++] = bundle;
    return co_bundle_stored_size(bundle.table);
}

/* The linker joins the bundles of all translation units, with padding between them. */
static void read_bundles(struct contents *contents, const char *data, size_t size)
{
    const char *end = data + size;

    for (const char *at = data; at && contents->problem_count < CO_MAX_ENTRIES; at = co_bundle_find(at, end - at)) {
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
        if (starts_with(name, "libamdhip64.so") || starts_with(name, "libhip.so")) {
            contents->runtime = name;
        } else if (starts_with(name, "libroc") || starts_with(name, "libhip") || starts_with(name, "librccl")) {
            contents->libraries = must(co_array_grow(contents->libraries, contents->library_count, sizeof(name)));
            contents->libraries[contents->library_count++] = name;
        }
    }
}

static void read_host_elf(struct contents *contents, Elf *elf)
{
    GElf_Ehdr header;
    size_t names = 0;

    if (!gelf_getehdr(elf, &header) || elf_getshdrstrndx(elf, &names) != 0 || !elf_nextscn(elf, NULL)) {
        add_problem(contents, cli_format("the ELF file is cut short, or has no table of sections"));
        return;
    }
    for (Elf_Scn *handle = elf_nextscn(elf, NULL); handle; handle = elf_nextscn(elf, handle)) {
        GElf_Shdr section;
        const char *name = gelf_getshdr(handle, &section) ? elf_strptr(elf, names, section.sh_name) : NULL;
        if (!name)
            continue;
        if (starts_with(name, "__CLANG_OFFLOAD_BUNDLE__hip") || strcmp(name, ".llvm.offloading") == 0)
            contents->has_unlinked_code = true;
        if (section.sh_type != SHT_DYNAMIC && (section.sh_type != SHT_PROGBITS || strcmp(name, ".hip_fatbin") != 0))
            continue;

        Elf_Data *data = elf_getdata(handle, NULL);
        if (!data)
            add_problem(contents, cli_format("a section cannot be read (%s)", elf_errmsg(-1)));
        else if (section.sh_type == SHT_DYNAMIC)
            read_libraries(contents, elf, data, section.sh_link);
        else if (data->d_size > 0)
            read_bundles(contents, data->d_buf, data->d_size);
    }
}

static void read_archive(struct contents *contents, Elf *archive)
{
    Elf_Cmd command = ELF_C_READ_MMAP;

    for (Elf *member; (member = elf_begin(-1, command, archive)); command = elf_next(member))
        if (elf_kind(member) == ELF_K_ELF)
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

void contents_read(const char *path, struct contents *contents)
{
    size_t size;
    char *data = map_file(path, &size);

    /* The mapping is a whole page at least, so these may look past a short file's end. */
    bool is_elf = starts_with(data, ELFMAG);
    *contents = (struct contents){.path = path};
    elf_version(EV_CURRENT);

    if (is_elf && ((const Elf64_Ehdr *)data)->e_machine == EM_AMDGPU) {
        contents->kind = "code object";
        read_bundle(contents, data, size);
    } else if (is_elf) {
        contents->kind = "host ELF file";
        read_host_elf(contents, elf_memory(data, size));
    } else if (starts_with(data, ARCHIVE_MAGIC)) {
        contents->kind = "static library";
        read_archive(contents, elf_memory(data, size));
    } else if (starts_with(data, "CCOB") || starts_with(data, "__CLANG_")) {
        contents->kind = "offload bundle";
        read_bundles(contents, data, size);
    } else {
        cli_fail("%s is not a program, a library, an offload bundle or a code object%s", path,
                 starts_with(data, "#!") ? "; it is a script, so inspect the program that it starts" : "");
    }
}
