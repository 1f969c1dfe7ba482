#include "checker/device/code.h"

#include <gelf.h>
#include <string.h>

#include "checker/device/sites.h"
#include "checker/host/allocation.h"
#include "checker/report/device_code.h"

#define DESCRIPTOR_SUFFIX ".kd"

struct symbol {
    uint64_t address; /* first, as the key */
    uint64_t size;
    uint64_t slack_end; /* for a variable: how far the bytes after it can be known to be nobody's */
    const char *name;
    bool is_kernel;
    struct sites *sites; /* of a kernel that has run, with a reference */
};

struct code {
    struct code *next;
    struct loaded_code loaded;
    struct symbol *symbols; /* sorted */
    size_t symbol_count;
    size_t symbol_capacity;
    uint64_t heap_allocate;
    uint64_t heap_release;
};

static struct code *codes;

static int compare_addresses(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first;
    uint64_t b = *(const uint64_t *)second;

    return (a > b) - (a < b);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Constants share their section with literals that have no symbol, so only writable sections have known slack. */
static uint64_t slack_end(const struct code *code, Elf *elf, const GElf_Sym *symbol)
{
    GElf_Shdr section;
    if (!gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) || !(section.sh_flags & SHF_WRITE))
        return 0;

    uint64_t end = code->loaded.delta + section.sh_addr + section.sh_size;
    return end == code->loaded.base + code->loaded.size ? round_up(end, PAGE_BYTES) : end;
}

static void add_symbol(struct code *code, Elf *elf, const GElf_Sym *symbol, const char *name)
{
    size_t length = strlen(name);
    size_t suffix = strlen(DESCRIPTOR_SUFFIX);
    bool is_kernel = length > suffix && strcmp(name + length - suffix, DESCRIPTOR_SUFFIX) == 0;
    char *stem = memcpy(new_zeroed(length + 1, 1), name, is_kernel ? length - suffix : length);

    code->symbols = with_room(code->symbols, code->symbol_count, &code->symbol_capacity, sizeof(*code->symbols));
    code->symbols[code->symbol_count++] = (struct symbol){
        .address = code->loaded.delta + symbol->st_value,
        .size = symbol->st_size,
        .slack_end = is_kernel ? 0 : slack_end(code, elf, symbol),
        .name = intern(stem),
        .is_kernel = is_kernel,
    };
    free(stem);
}

static void read_symbols(struct code *code, Elf *elf, Elf_Data *table, size_t strings)
{
    GElf_Sym symbol;

    for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
        const char *name = elf_strptr(elf, strings, symbol.st_name);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size > 0 && symbol.st_shndx != SHN_UNDEF &&
            symbol.st_shndx < SHN_LORESERVE)
            add_symbol(code, elf, &symbol, name);
        else if (name && strcmp(name, "_ZN6libhip13heap_allocateEm") == 0)
            code->heap_allocate = code->loaded.delta + symbol.st_value;
        else if (name && strcmp(name, "_ZN6libhip12heap_releaseEPv") == 0)
            code->heap_release = code->loaded.delta + symbol.st_value;
    }
}

static void read_sections(struct code *code, Elf *elf)
{
    size_t names = 0;

    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *handle = elf_nextscn(elf, NULL); handle; handle = elf_nextscn(elf, handle)) {
        GElf_Shdr section;
        const char *name = gelf_getshdr(handle, &section) ? elf_strptr(elf, names, section.sh_name) : NULL;
        if (!name)
            continue;
        if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM)
            read_symbols(code, elf, elf_getdata(handle, NULL), section.sh_link);
    }
}

/* Names that start with two underscores are the compiler's and the device library's. */
static void add_variables(const struct code *code)
{
    for (size_t i = 0; i < code->symbol_count; i++) {
        const struct symbol *symbol = &code->symbols[i];
        uint64_t next = i + 1 < code->symbol_count ? symbol[1].address : UINT64_MAX;
        if (symbol->is_kernel || starts_with(symbol->name, "__") || next < symbol->address + symbol->size)
            continue;

        allocation_add(&(struct allocation){
            .base = symbol->address,
            .size = symbol->size,
            .extent = larger(symbol->address + symbol->size, smaller(symbol->slack_end, next)) - symbol->address,
            .kind = ALLOCATION_VARIABLE,
            .name = symbol->name,
        });
    }
}

void code_add(const struct loaded_code *loaded)
{
    struct code *code = new_zeroed(1, sizeof(*code));

    code->loaded = *loaded;
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)loaded->image, loaded->image_size);
    if (elf)
        read_sections(code, elf);
    elf_end(elf);

    if (code->symbols)
        qsort(code->symbols, code->symbol_count, sizeof(*code->symbols), compare_addresses);
    allocations_forget(loaded->base, loaded->size);
    add_variables(code);
    device_code_add(loaded->base, loaded->size, loaded->delta, loaded->image, loaded->image_size);
    code->next = codes;
    codes = code;
}

void code_remove(uint64_t executable)
{
    for (struct code **link = &codes; *link;) {
        struct code *code = *link;
        if (code->loaded.executable != executable) {
            link = &code->next;
            continue;
        }
        *link = code->next;
        allocations_forget(code->loaded.base, code->loaded.size);
        device_code_remove(code->loaded.base);
        for (size_t i = 0; i < code->symbol_count; i++)
            sites_release(code->symbols[i].sites);
        free(code->symbols);
        free(code);
    }
}

static struct code *code_at(uint64_t address)
{
    struct code *code = codes;

    while (code && address - code->loaded.base >= code->loaded.size)
        code = code->next;
    return code;
}

static struct symbol *symbol_at(uint64_t address)
{
    const struct code *code = code_at(address);

    if (!code || !code->symbols)
        return NULL;
    return bsearch(&address, code->symbols, code->symbol_count, sizeof(*code->symbols), compare_addresses);
}

const char *code_program_kernel(uint64_t descriptor_address)
{
    const struct symbol *kernel = symbol_at(descriptor_address);

    if (!kernel || starts_with(kernel->name, "__amd_rocclr_") || starts_with(kernel->name, "__libhip_") ||
        starts_with(kernel->name, "amdgcn.device."))
        return NULL;
    return kernel->name;
}

struct sites *code_hold_sites(uint64_t descriptor_address, uint64_t entry)
{
    struct symbol *kernel = symbol_at(descriptor_address);

    if (!kernel->sites)
        kernel->sites = sites_create(entry);
    kernel->sites->references++;
    return kernel->sites;
}

void code_find_allocator(uint64_t descriptor_address, uint64_t *allocate, uint64_t *release)
{
    const struct code *code = code_at(descriptor_address);

    *allocate = code ? code->heap_allocate : 0;
    *release = code ? code->heap_release : 0;
}
