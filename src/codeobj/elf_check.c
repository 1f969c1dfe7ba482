#include "codeobj/elf_check.h"

#include <gelf.h>

#include "codeobj/error.h"
#include "util/array.h"

#define NOTE_AMDGPU_METADATA 32
#define NOTE_OWNER "AMDGPU"
#define STT_AMDGPU_OLD_KERNEL 10
#define DESCRIPTOR_SIZE 64
#define DESCRIPTOR_SUFFIX ".kd"
#define NAME_BYTES_PER_FILE_BYTE 16 /* names may overlap, and the loader copies each */

enum relocation_type {
    RELOCATION_ABS32_LO = 1,
    RELOCATION_ABS32_HI = 2,
    RELOCATION_ABS64 = 3,
    RELOCATION_ABS32 = 6,
    RELOCATION_RELATIVE64 = 13,
};

struct section {
    GElf_Shdr header;
    Elf_Data *data;
    const char *bytes; /* in the image; `data` may be a copy that is freed with libelf's handle */
};

struct checker {
    const char *image;
    Elf *handle;
    struct co_elf *elf;
    struct co_error *error;
    struct section *sections;
    size_t section_count;
    GElf_Phdr loads[CO_MAX_SEGMENTS];
    size_t load_count;
    uint64_t loaded_end;
    uint64_t name_budget;
};

static enum co_status libelf_failure(struct checker *checker)
{
    return co_damaged(checker->error, "the code object cannot be read (libelf: %s)", elf_errmsg(-1));
}

static enum co_status check_segments(struct checker *checker, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(checker->handle, (int)i, &segment))
            return libelf_failure(checker);
        if (segment.p_type != PT_LOAD)
            continue;

        if (!co_range_within(segment.p_offset, segment.p_filesz, checker->elf->summary.size) ||
            segment.p_filesz > segment.p_memsz)
            return co_damaged(checker->error, "segment %zu of the code object lies outside the file", i);
        if (!co_range_within(segment.p_vaddr, segment.p_memsz, CO_MAX_LOADED_SIZE))
            return co_damaged(checker->error, "segment %zu of the code object lies past the limit of %d GiB", i,
                              (int)(CO_MAX_LOADED_SIZE / GIB));
        /* The loader sizes its allocation by the last segment. */
        if (segment.p_vaddr < checker->loaded_end)
            return co_damaged(checker->error, "the code object's segments overlap or are out of order");
        checker->loaded_end = segment.p_vaddr + segment.p_memsz;
        checker->loads[checker->load_count++] = segment;
    }
    if (checker->loaded_end == 0)
        return co_damaged(checker->error, "the code object has nothing to load");
    return CO_OK;
}

static bool is_loaded(const struct checker *checker, uint64_t address, uint64_t size)
{
    return address >= checker->loads[0].p_vaddr && co_range_within(address, max_u64(size, 1), checker->loaded_end);
}

/* The segment that takes this range from the file, or NULL. */
static const GElf_Phdr *segment_holding(const struct checker *checker, uint64_t address, uint64_t size)
{
    for (size_t i = 0; i < checker->load_count; i++)
        if (co_range_within(address - checker->loads[i].p_vaddr, size, checker->loads[i].p_filesz))
            return &checker->loads[i];
    return NULL;
}

static bool is_symbol_table(uint32_t type)
{
    return type == SHT_SYMTAB || type == SHT_DYNSYM;
}

static enum co_status read_sections(struct checker *checker)
{
    for (size_t i = 0; i < checker->section_count; i++) {
        struct section *section = &checker->sections[i];
        Elf_Scn *handle = elf_getscn(checker->handle, i);
        if (!handle || !gelf_getshdr(handle, &section->header))
            return libelf_failure(checker);

        uint32_t type = section->header.sh_type;
        if ((type == SHT_NULL) != (i == 0))
            return co_damaged(checker->error, "section %zu of the code object has the wrong type", i);
        if (i == 0)
            continue;
        if (section->header.sh_addralign >= UINT32_MAX) /* ROCr's loader would abort */
            return co_damaged(checker->error, "section %zu of the code object has an alignment of 4 GiB or more", i);
        if ((section->header.sh_flags & SHF_COMPRESSED) &&
            (type != SHT_PROGBITS || (section->header.sh_flags & SHF_ALLOC)))
            return co_damaged(checker->error, "section %zu of the code object is compressed", i);
        section->data = elf_getdata(handle, NULL);
        if (!section->data)
            return libelf_failure(checker);
        section->bytes = checker->image + section->header.sh_offset;
    }
    return CO_OK;
}

/* NULL unless `table` is a string table that ends properly and holds `offset`. */
static const char *string_at(const struct checker *checker, size_t table, size_t offset)
{
    if (table >= checker->section_count || checker->sections[table].header.sh_type != SHT_STRTAB)
        return NULL;

    const char *strings = checker->sections[table].bytes;
    size_t size = checker->sections[table].header.sh_size;
    return offset < size && strings[size - 1] == '\0' ? strings + offset : NULL;
}

/* NULL for a name that is missing, or that takes the total past what a real object of this size could hold. */
static const char *name_at(struct checker *checker, size_t table, size_t offset, size_t *length)
{
    const char *name = string_at(checker, table, offset);
    if (!name)
        return NULL;

    *length = strlen(name);
    if (*length > checker->name_budget)
        return NULL;
    checker->name_budget -= *length;
    return name;
}

static enum co_status add_descriptor(struct checker *checker, const GElf_Sym *symbol, const char *name)
{
    const struct section *section = &checker->sections[symbol->st_shndx];
    uint64_t offset = symbol->st_value - section->header.sh_addr;
    const GElf_Phdr *segment = segment_holding(checker, symbol->st_value, DESCRIPTOR_SIZE);

    /* The loader reads a descriptor through its section, and the GPU through its segment. */
    if (section->header.sh_type != SHT_PROGBITS || !co_range_within(offset, DESCRIPTOR_SIZE, section->header.sh_size) ||
        !segment || segment->p_offset + (symbol->st_value - segment->p_vaddr) != section->header.sh_offset + offset)
        return co_damaged(checker->error, "the kernel descriptor %.200s lies outside its section", name);

    const unsigned char *bytes = (const unsigned char *)section->bytes + offset;
    const GElf_Phdr *code = segment_holding(checker, symbol->st_value + co_load(bytes + 16, 8), 4);
    if (!code || !(code->p_flags & PF_X))
        return co_damaged(checker->error, "the kernel descriptor %.200s points outside the code", name);

    struct co_elf *elf = checker->elf;
    if (!ARRAY_RESERVE(elf->descriptors, elf->descriptor_capacity, elf->descriptor_count + 1))
        return co_no_memory(checker->error);
    elf->descriptors[elf->descriptor_count++] = (struct co_descriptor){
        .symbol = name,
        .group_size = co_load(bytes, 4),
        .private_size = co_load(bytes + 4, 4),
        .kernarg_size = co_load(bytes + 8, 4),
    };
    return CO_OK;
}

static enum co_status check_symbol(struct checker *checker, const GElf_Sym *symbol, size_t strings, bool collect)
{
    size_t length = 0;
    const char *name = name_at(checker, strings, symbol->st_name, &length);
    if (!name)
        return co_damaged(checker->error, "a symbol of the code object has a damaged name");
    if (GELF_ST_TYPE(symbol->st_info) == STT_AMDGPU_OLD_KERNEL)
        return co_damaged(checker->error, "%.200s is a kernel of code object version 2", name);
    if (GELF_ST_TYPE(symbol->st_info) != STT_OBJECT || GELF_ST_BIND(symbol->st_info) == STB_LOCAL)
        return CO_OK;

    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= checker->section_count)
        return co_damaged(checker->error, "the symbol %.200s is not defined in the code object", name);
    if (!is_loaded(checker, symbol->st_value, symbol->st_size) ||
        !is_loaded(checker, checker->sections[symbol->st_shndx].header.sh_addr, 0))
        return co_damaged(checker->error, "the symbol %.200s lies outside the loaded code object", name);

    size_t suffix = strlen(DESCRIPTOR_SUFFIX);
    if (collect && length >= suffix && strcmp(name + length - suffix, DESCRIPTOR_SUFFIX) == 0)
        return add_descriptor(checker, symbol, name);
    return CO_OK;
}

static enum co_status check_symbols(struct checker *checker, const struct section *table, bool collect)
{
    enum co_status status = CO_OK;

    if (!string_at(checker, table->header.sh_link, 0))
        return co_damaged(checker->error, "a symbol table of the code object has no names");
    for (size_t i = 0; status == CO_OK && i < table->data->d_size / sizeof(Elf64_Sym); i++) {
        GElf_Sym symbol;
        if (!gelf_getsym(table->data, (int)i, &symbol))
            return libelf_failure(checker);
        status = check_symbol(checker, &symbol, table->header.sh_link, collect);
    }
    return status;
}

static enum co_status check_relocation(struct checker *checker, const GElf_Rela *relocation, Elf_Data *symbols)
{
    uint32_t type = GELF_R_TYPE(relocation->r_info);
    bool wide = type == RELOCATION_ABS64 || type == RELOCATION_RELATIVE64;
    GElf_Sym symbol;

    if (!wide && type != RELOCATION_ABS32_LO && type != RELOCATION_ABS32_HI && type != RELOCATION_ABS32)
        return co_damaged(checker->error, "the code object has a relocation of the unknown type %u", type);
    if (!is_loaded(checker, relocation->r_offset, wide ? 8 : 4) ||
        (type == RELOCATION_RELATIVE64 && !is_loaded(checker, 0, 0)))
        return co_damaged(checker->error, "a relocation lies outside the loaded code object");
    if (GELF_R_SYM(relocation->r_info) >= symbols->d_size / sizeof(Elf64_Sym) ||
        !gelf_getsym(symbols, (int)GELF_R_SYM(relocation->r_info), &symbol))
        return co_damaged(checker->error, "a relocation of the code object names no symbol");
    if (GELF_ST_TYPE(symbol.st_info) != STT_NOTYPE && !is_loaded(checker, symbol.st_value, 0))
        return co_damaged(checker->error, "a relocation's symbol lies outside the loaded code object");
    return CO_OK;
}

static enum co_status check_relocations(struct checker *checker, const struct section *table)
{
    enum co_status status = CO_OK;

    if (table->header.sh_info >= checker->section_count || table->header.sh_link >= checker->section_count ||
        !is_symbol_table(checker->sections[table->header.sh_link].header.sh_type))
        return co_damaged(checker->error, "a relocation table of the code object refers to the wrong section");
    if (table->header.sh_info != 0) {
        checker->elf->keeps_relocations = true;
        return CO_OK;
    }

    for (size_t i = 0; status == CO_OK && i < table->data->d_size / sizeof(Elf64_Rela); i++) {
        GElf_Rela relocation;
        if (!gelf_getrela(table->data, (int)i, &relocation))
            return libelf_failure(checker);
        status = check_relocation(checker, &relocation, checker->sections[table->header.sh_link].data);
    }
    return status;
}

/* This does not use gelf_getnote(), which follows the section's alignment, since ROCr's loader always steps by 4. */
static enum co_status check_notes(struct checker *checker, const char *bytes, uint64_t size)
{
    struct co_elf *elf = checker->elf;

    for (uint64_t offset = 0; offset < size;) {
        Elf64_Nhdr note;
        if (!co_range_within(offset, sizeof(note), size))
            return co_damaged(checker->error, "a note of the code object is cut short");
        memcpy(&note, bytes + offset, sizeof(note));

        uint64_t name = offset + sizeof(note);
        uint64_t contents = name + align_up(note.n_namesz, 4);
        if (!co_range_within(contents, note.n_descsz, size))
            return co_damaged(checker->error, "a note of the code object is cut short");
        offset = contents + align_up(note.n_descsz, 4);
        if (note.n_type != NOTE_AMDGPU_METADATA || note.n_namesz != sizeof(NOTE_OWNER) ||
            memcmp(bytes + name, NOTE_OWNER, sizeof(NOTE_OWNER)) != 0)
            continue;

        if (!ARRAY_RESERVE(elf->metadata, elf->metadata_capacity, elf->metadata_count + 1))
            return co_no_memory(checker->error);
        elf->metadata[elf->metadata_count++] = (struct co_note){bytes + contents, note.n_descsz};
    }
    return CO_OK;
}

/* The table that the loader takes its symbols from: the last full one, or the dynamic one of a stripped object. */
static size_t main_symbol_table(const struct checker *checker)
{
    size_t found = 0;

    for (size_t i = 1; i < checker->section_count; i++) {
        uint32_t type = checker->sections[i].header.sh_type;
        if (type == SHT_SYMTAB || (type == SHT_DYNSYM && !found))
            found = i;
    }
    return found;
}

/* ROCr 5.2.3 finds .symtab, .strtab and .note by name, and later releases by type, so the two must agree. */
static bool name_fits_type(const char *name, uint32_t type)
{
    return (strcmp(name, ".symtab") == 0) == (type == SHT_SYMTAB) &&
           (strcmp(name, ".strtab") != 0 || type == SHT_STRTAB) && (strcmp(name, ".note") != 0 || type == SHT_NOTE);
}

static enum co_status check_sections(struct checker *checker, size_t names)
{
    size_t symbols = main_symbol_table(checker);
    enum co_status status = CO_OK;

    if (!symbols)
        return co_damaged(checker->error, "the code object has no symbol table");
    checker->elf->stripped = checker->sections[symbols].header.sh_type == SHT_DYNSYM;
    for (size_t i = 1; status == CO_OK && i < checker->section_count; i++) {
        const struct section *section = &checker->sections[i];
        size_t length;
        const char *name = name_at(checker, names, section->header.sh_name, &length);

        if (!name)
            status = co_damaged(checker->error, "section %zu of the code object has a damaged name", i);
        else if (!name_fits_type(name, section->header.sh_type))
            status = co_damaged(checker->error, "section %zu of the code object has the wrong type for its name", i);
        else if (is_symbol_table(section->header.sh_type))
            status = check_symbols(checker, section, i == symbols);
        else if (section->header.sh_type == SHT_RELA)
            status = check_relocations(checker, section);
        else if (section->header.sh_type == SHT_NOTE)
            status = check_notes(checker, section->bytes, section->header.sh_size);
    }
    return status;
}

static enum co_status check_contents(struct checker *checker)
{
    GElf_Ehdr header;

    if (!checker->handle || !gelf_getehdr(checker->handle, &header))
        return libelf_failure(checker);
    checker->section_count = header.e_shnum;
    checker->sections = calloc(header.e_shnum, sizeof(*checker->sections));
    if (!checker->sections)
        return co_no_memory(checker->error);

    enum co_status status = check_segments(checker, header.e_phnum);
    if (status == CO_OK)
        status = read_sections(checker);
    return status == CO_OK ? check_sections(checker, header.e_shstrndx) : status;
}

static int compare_descriptors(const void *first, const void *second)
{
    return strcmp(((const struct co_descriptor *)first)->symbol, ((const struct co_descriptor *)second)->symbol);
}

enum co_status co_elf_check(const struct co_image *image, struct co_elf *elf, struct co_error *error)
{
    struct co_input input = {.data = image->data, .size = image->size};

    enum co_status status = co_elf_summarize(&input, &elf->summary, error);
    if (status != CO_OK)
        return status;

    elf_version(EV_CURRENT);
    struct checker checker = {
        .image = image->data,
        .handle = elf_memory((char *)image->data, elf->summary.size), /* libelf does not write to it */
        .elf = elf,
        .error = error,
        .name_budget = elf->summary.size * NAME_BYTES_PER_FILE_BYTE,
    };
    status = check_contents(&checker);
    free(checker.sections);
    elf_end(checker.handle);

    if (status == CO_OK && elf->descriptors)
        qsort(elf->descriptors, elf->descriptor_count, sizeof(*elf->descriptors), compare_descriptors);
    return status;
}

void co_elf_release(struct co_elf *elf)
{
    free(elf->descriptors);
    free(elf->metadata);
}

const struct co_descriptor *co_elf_find_descriptor(const struct co_elf *elf, const char *symbol)
{
    if (!elf->descriptors)
        return NULL;
    return bsearch(&(struct co_descriptor){.symbol = symbol}, elf->descriptors, elf->descriptor_count,
                   sizeof(*elf->descriptors), compare_descriptors);
}
