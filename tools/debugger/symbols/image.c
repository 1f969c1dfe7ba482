#include "debugger/symbols/image.h"

#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "util/array.h"

void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
    cli_require_memory(ARRAY_RESERVE(buffer->bytes, buffer->capacity, buffer->size + size + 1));
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
}

void buffer_add_number(struct buffer *buffer, uint64_t number, size_t size)
{
    buffer_add(buffer, &number, size);
}

size_t image_find_section(const struct image *image, const char *name, GElf_Shdr *header)
{
    size_t names = 0;

    elf_getshdrstrndx(image->elf, &names);
    for (Elf_Scn *section = elf_nextscn(image->elf, NULL); section; section = elf_nextscn(image->elf, section)) {
        const char *found = gelf_getshdr(section, header) ? elf_strptr(image->elf, names, header->sh_name) : NULL;
        if (found && strcmp(found, name) == 0 && header->sh_type != SHT_NOBITS &&
            header->sh_offset <= image->original_size && header->sh_size <= image->original_size - header->sh_offset)
            return elf_ndxscn(section);
    }
    return 0;
}

uint8_t *image_copy_of(const struct image *image, const void *original, size_t size)
{
    size_t offset = (uintptr_t)original - (uintptr_t)image->original;

    return offset <= image->original_size && size <= image->original_size - offset ? image->bytes + offset : NULL;
}

void image_replace_section(struct image *image, size_t index, struct buffer *contents)
{
    size_t start = (image->size + 7) / 8 * 8;
    Elf64_Ehdr file;
    Elf64_Shdr section;

    image->bytes = cli_need(realloc(image->bytes, start + contents->size));
    memset(image->bytes + image->size, 0, start - image->size);
    memcpy(image->bytes + start, contents->bytes, contents->size);
    image->size = start + contents->size;

    memcpy(&file, image->original, sizeof(file));
    uint8_t *header = image->bytes + file.e_shoff + (index * sizeof(section));
    memcpy(&section, header, sizeof(section));
    section.sh_offset = start;
    section.sh_size = contents->size;
    memcpy(header, &section, sizeof(section));
    free(contents->bytes);
}
