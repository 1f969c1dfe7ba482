/* A code object on its way to becoming a symbol file. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>

#include "codeobj/codeobj.h"

struct image {
    const uint8_t *original; /* libelf and libdw read this. */
    size_t original_size;
    Elf *elf;
    Dwarf *dwarf;
    struct co_object *object;

    uint8_t *bytes; /* A copy, which is changed in place and grows at its end. */
    size_t size;
};

/* Bytes that are being put together. */
struct buffer {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
};

void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_number(struct buffer *buffer, uint64_t number, size_t size);
#define BUFFER_ADD_BYTES(buffer, ...)                                                                                  \
    buffer_add((buffer), (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* The index of the section, and its header in the original. 0 if it is absent or has no bytes in the file. */
size_t image_find_section(const struct image *image, const char *name, GElf_Shdr *header);
/* Where the copy has the bytes that lie at `original`. NULL unless all of them are the original's. */
uint8_t *image_copy_of(const struct image *image, const void *original, size_t size);
/* Gives the section new contents, at the end of the copy, and frees the buffer. */
void image_replace_section(struct image *image, size_t index, struct buffer *contents);
