/* The ELF header and the extent of the file. libelf cannot help here: it has to be told the size first. */
#include <elf.h>

#include "codeobj/elf_check.h"
#include "codeobj/error.h"

#define OSABI_AMDGPU_HSA 64
#define VERSION_OF_ABI(abi) ((abi) + 2U)

enum co_status co_elf_check_size(const char *target, uint64_t size, struct co_error *error)
{
    if (size < sizeof(Elf64_Ehdr))
        return co_damaged(error, "the code for %s is cut short: it has %zu bytes", target, (size_t)size);
    if (size > CO_MAX_OBJECT_SIZE)
        return co_damaged(error, "the code for %s has %zu bytes, past the limit of %d GiB", target, (size_t)size,
                          (int)(CO_MAX_OBJECT_SIZE / GIB));
    return CO_OK;
}

enum co_status co_elf_check_header(const void *data, struct co_error *error)
{
    Elf64_Ehdr header;

    memcpy(&header, data, sizeof(header));
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return co_damaged(error, "the code is not an ELF file; bitcode and SPIR-V have to be compiled first");
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        header.e_machine != EM_AMDGPU)
        return co_damaged(error, "the ELF file is for machine %u, not for an AMD GPU", header.e_machine);
    if (header.e_ident[EI_OSABI] != OSABI_AMDGPU_HSA)
        return co_damaged(error, "the code object is for OS ABI %u, not for amdhsa", header.e_ident[EI_OSABI]);

    unsigned version = VERSION_OF_ABI(header.e_ident[EI_ABIVERSION]);
    if (version < 3 || version > 6)
        return co_damaged(error, "the code object has version %u; versions 3 to 6 are supported", version);
    if (header.e_type != ET_DYN)
        return co_damaged(error, "the code object is not linked (ELF type %u); link it with ld.lld -shared",
                          header.e_type);
    if (header.e_shnum == 0 && header.e_shoff == 0)
        return co_damaged(error, "the code object was stripped of its table of sections, which ROCr needs");
    if (header.e_ident[EI_VERSION] != EV_CURRENT || header.e_version != EV_CURRENT ||
        header.e_shentsize != sizeof(Elf64_Shdr) || header.e_phentsize != sizeof(Elf64_Phdr))
        return co_damaged(error, "the code object's ELF header is damaged");
    if (header.e_shnum == 0 || header.e_shnum > CO_MAX_SECTIONS || header.e_shoff < sizeof(header))
        return co_damaged(error, "the code object has %u sections; the limit is 1 to %d", header.e_shnum,
                          CO_MAX_SECTIONS);
    if (header.e_phnum == 0 || header.e_phnum > CO_MAX_SEGMENTS || header.e_phoff < sizeof(header))
        return co_damaged(error, "the code object has %u segments; the limit is 1 to %d", header.e_phnum,
                          CO_MAX_SEGMENTS);
    return CO_OK;
}

static Elf64_Shdr section_at(const struct co_input *input, const Elf64_Ehdr *header, size_t index)
{
    Elf64_Shdr section;

    memcpy(&section, input->data + header->e_shoff + (index * sizeof(section)), sizeof(section));
    if (section.sh_type == SHT_NOBITS)
        section.sh_size = 0;
    return section;
}

/* ROCr takes the file to end with whatever starts last, so everything else has to lie before that end. */
static enum co_status measure(const struct co_input *input, const Elf64_Ehdr *header, uint64_t *out,
                              struct co_error *error)
{
    uint64_t table_size = header->e_shnum * sizeof(Elf64_Shdr);
    uint64_t last_start = header->e_shoff;
    uint64_t size = last_start + table_size;
    uint64_t total = 0;

    for (size_t i = 0; i < header->e_shnum; i++) {
        Elf64_Shdr section = section_at(input, header, i);
        if (!co_range_within(section.sh_offset, section.sh_size, CO_MAX_OBJECT_SIZE))
            return co_damaged(error, "section %zu of the code object lies past the limit of %d GiB", i,
                              (int)(CO_MAX_OBJECT_SIZE / GIB));
        if (section.sh_offset > last_start) {
            last_start = section.sh_offset;
            size = last_start + section.sh_size;
        }
        total += section.sh_size;
    }

    bool sound = total <= size && co_range_within(header->e_shoff, table_size, size) &&
                 co_range_within(header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr), size);
    for (size_t i = 0; sound && i < header->e_shnum; i++) {
        Elf64_Shdr section = section_at(input, header, i);
        sound = co_range_within(section.sh_offset, section.sh_size, size);
    }
    if (!sound)
        return co_damaged(error, "the code object's sections or headers overlap, or lie outside the file");
    *out = size;
    return CO_OK;
}

enum co_status co_elf_summarize(struct co_input *input, struct co_elf_summary *summary, struct co_error *error)
{
    Elf64_Ehdr header;

    enum co_status status = co_input_require(input, 0, sizeof(header), "the code object", error);
    if (status == CO_OK)
        status = co_elf_check_header(input->data, error);
    if (status != CO_OK)
        return status;

    memcpy(&header, input->data, sizeof(header));
    summary->version = VERSION_OF_ABI(header.e_ident[EI_ABIVERSION]);
    summary->flags = header.e_flags;
    status = co_input_require(input, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), "the code object", error);
    if (status == CO_OK)
        status = measure(input, &header, &summary->size, error);
    return status == CO_OK ? co_input_require(input, 0, summary->size, "the code object", error) : status;
}
