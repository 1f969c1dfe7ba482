/* Changes a checked ELF where ROCr's loader would misread it. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "codeobj/error.h"

#define SYMBOL_TABLE_NAME ".symtab"

void co_hide_kept_relocations(void *elf)
{
    Elf64_Ehdr header;

    memcpy(&header, elf, sizeof(header));
    for (size_t i = 0; i < header.e_shnum; i++) {
        char *place = (char *)elf + header.e_shoff + i * sizeof(Elf64_Shdr);
        Elf64_Shdr section;
        memcpy(&section, place, sizeof(section));
        if (section.sh_type == SHT_RELA && section.sh_info != 0)
            memcpy(place + offsetof(Elf64_Shdr, sh_type), &(Elf64_Word){SHT_PROGBITS}, sizeof(Elf64_Word));
    }
}

/* Copies the section's bytes to the end of the file at `elf`, which has room, and points the section at them. */
static void move_to_end(char *elf, size_t *end, Elf64_Shdr *section)
{
    memcpy(elf + *end, elf + section->sh_offset, section->sh_size);
    section->sh_offset = *end;
    *end += section->sh_size;
}

/* The symbols, the names of the sections and the table of sections are appended, so that nothing else moves. */
enum co_status co_restore_symbol_table(struct co_image *image, struct co_error *error)
{
    Elf64_Ehdr header;

    memcpy(&header, image->data, sizeof(header));
    size_t table_size = (header.e_shnum + 1U) * sizeof(Elf64_Shdr);
    Elf64_Shdr *sections = malloc(table_size);
    if (!sections)
        return co_no_memory(error);
    memcpy(sections, (const char *)image->data + header.e_shoff, table_size - sizeof(Elf64_Shdr));

    Elf64_Shdr *names = &sections[header.e_shstrndx];
    Elf64_Shdr *symbols = &sections[header.e_shnum];
    size_t dynamic = 1;
    while (sections[dynamic].sh_type != SHT_DYNSYM)
        dynamic++;
    *symbols = sections[dynamic];
    symbols->sh_name = names->sh_size;
    symbols->sh_type = SHT_SYMTAB;
    symbols->sh_flags = symbols->sh_addr = 0;

    size_t end = align_up(image->size, 8);
    header.e_shoff = align_up(end + symbols->sh_size + names->sh_size + sizeof(SYMBOL_TABLE_NAME), 8);
    header.e_shnum++;
    char *elf = calloc(1, header.e_shoff + table_size);
    if (elf) {
        memcpy(elf, image->data, image->size);
        move_to_end(elf, &end, symbols);
        move_to_end(elf, &end, names);
        memcpy(elf + end, SYMBOL_TABLE_NAME, sizeof(SYMBOL_TABLE_NAME));
        names->sh_size += sizeof(SYMBOL_TABLE_NAME);
        memcpy(elf + header.e_shoff, sections, table_size);
        memcpy(elf, &header, sizeof(header));
        free(image->owned);
        *image = (struct co_image){elf, header.e_shoff + table_size, elf};
    }
    free(sections);
    return elf ? CO_OK : co_no_memory(error);
}
