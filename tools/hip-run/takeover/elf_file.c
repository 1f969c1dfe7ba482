#include "hip-run/takeover/elf_file.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_VERSIONS = 256
};

/* The `size` bytes at `offset`. NULL unless all of them are in the file, and start at a multiple of `alignment`. */
static const void *at_offset(const struct elf_file *file, uint64_t offset, uint64_t size, size_t alignment)
{
    bool inside = offset <= file->size && size <= file->size - offset;
    return inside && offset % alignment == 0 ? file->bytes + offset : NULL;
}

static const void *at_address(const struct elf_file *file, uint64_t address, uint64_t size, size_t alignment)
{
    for (size_t i = 0; i < file->segment_count; i++) {
        const Elf64_Phdr *segment = &file->segments[i];
        if (segment->p_type == PT_LOAD && address >= segment->p_vaddr && address - segment->p_vaddr < segment->p_filesz)
            return at_offset(file, segment->p_offset + (address - segment->p_vaddr), size, alignment);
    }
    return NULL;
}

static const Elf64_Dyn *find_entry(const struct elf_file *file, Elf64_Sxword tag)
{
    for (size_t i = 0; i < file->entry_count; i++)
        if (file->entries[i].d_tag == tag)
            return &file->entries[i];
    return NULL;
}

static const char *string_at(const struct elf_file *file, uint64_t offset)
{
    if (!file->strings || offset >= file->string_bytes)
        return NULL;
    return memchr(file->strings + offset, '\0', file->string_bytes - offset) ? file->strings + offset : NULL;
}

static void find_dynamic_section(struct elf_file *file)
{
    const Elf64_Phdr *segment = elf_file_segment(file, PT_DYNAMIC);
    file->entries = segment ? at_offset(file, segment->p_offset, segment->p_filesz, _Alignof(Elf64_Dyn)) : NULL;
    if (!file->entries)
        return;
    while (file->entry_count < segment->p_filesz / sizeof(Elf64_Dyn) && file->entries[file->entry_count].d_tag)
        file->entry_count++;

    const Elf64_Dyn *strings = find_entry(file, DT_STRTAB);
    const Elf64_Dyn *size = find_entry(file, DT_STRSZ);
    if (strings && size) {
        file->strings = at_address(file, strings->d_un.d_ptr, size->d_un.d_val, 1);
        file->string_bytes = size->d_un.d_val;
    }
}

static bool read_headers(struct elf_file *file, const char *bytes, size_t size)
{
    *file = (struct elf_file){.bytes = bytes, .size = size};

    const Elf64_Ehdr *header = at_offset(file, 0, sizeof(*header), 1);
    if (!header || strncmp(bytes, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_machine != EM_X86_64)
        return false;
    file->segments = at_offset(file, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr), _Alignof(Elf64_Phdr));
    if (!file->segments)
        return false;
    file->segment_count = header->e_phnum;
    find_dynamic_section(file);
    return true;
}

bool elf_file_open(struct elf_file *file, const char *path)
{
    struct stat status;
    /* Opening a device or a pipe could have effects of its own. */
    int descriptor = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;

    const char *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED)
        return false;
    if (read_headers(file, bytes, status.st_size))
        return true;
    elf_file_close(file);
    return false;
}

void elf_file_close(struct elf_file *file)
{
    munmap((void *)file->bytes, file->size);
}

const Elf64_Phdr *elf_file_segment(const struct elf_file *file, Elf64_Word type)
{
    for (size_t i = 0; i < file->segment_count; i++)
        if (file->segments[i].p_type == type)
            return &file->segments[i];
    return NULL;
}

const char *elf_file_string(const struct elf_file *file, Elf64_Sxword tag)
{
    const Elf64_Dyn *entry = find_entry(file, tag);
    return entry ? string_at(file, entry->d_un.d_val) : NULL;
}

const char *elf_file_needed(const struct elf_file *file, const char *stem)
{
    for (size_t i = 0; i < file->entry_count; i++) {
        const char *name = file->entries[i].d_tag == DT_NEEDED ? string_at(file, file->entries[i].d_un.d_val) : NULL;
        if (library_has_stem(name, stem))
            return name;
    }
    return NULL;
}

bool elf_file_uses_static_tls(const struct elf_file *file)
{
    const Elf64_Dyn *flags = find_entry(file, DT_FLAGS);
    return flags && (flags->d_un.d_val & DF_STATIC_TLS);
}

static unsigned hip_version_number(const char *name)
{
    if (!name || strncmp(name, "hip_", strlen("hip_")) != 0)
        return 0;
    char *rest = NULL;
    unsigned long major = strtoul(name + strlen("hip_"), &rest, 10);
    return *rest == '.' ? (unsigned)(major * 100 + strtoul(rest + 1, NULL, 10)) : 0;
}

unsigned elf_file_newest_hip_version(const struct elf_file *file)
{
    const Elf64_Dyn *first = find_entry(file, DT_VERDEF);
    uint64_t address = first ? first->d_un.d_ptr : 0;
    unsigned newest = 0;

    for (int i = 0; address && i < MAX_VERSIONS; i++) {
        const Elf64_Verdef *version = at_address(file, address, sizeof(*version), _Alignof(Elf64_Verdef));
        const Elf64_Verdaux *name =
            version ? at_address(file, address + version->vd_aux, sizeof(*name), _Alignof(Elf64_Verdaux)) : NULL;
        if (!name)
            break;
        unsigned number = hip_version_number(string_at(file, name->vda_name));
        newest = number > newest ? number : newest;
        address = version->vd_next ? address + version->vd_next : 0;
    }
    return newest;
}

bool library_has_stem(const char *path, const char *stem)
{
    const char *name = path ? basename(path) : "";
    if (strncmp(name, stem, strlen(stem)) != 0)
        return false;
    name += strlen(stem);
    if (*name == '-')
        name += 1 + strspn(name + 1, "0123456789abcdef-");
    return strncmp(name, ".so", 3) == 0 && (name[3] == '\0' || name[3] == '.');
}

unsigned library_major_version(const char *path)
{
    const char *suffix = path ? strstr(basename(path), ".so.") : NULL;
    return suffix ? (unsigned)strtoul(suffix + strlen(".so."), NULL, 10) : 0;
}
