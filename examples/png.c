#include "png.h"

#include <arpa/inet.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

static void write_chunk(FILE *file, const char *type, const void *data, uint32_t size)
{
    uint32_t length = htonl(size);
    uint32_t checksum = htonl(crc32(crc32(0, (const Bytef *)type, 4), data, size));
    fwrite(&length, sizeof(length), 1, file);
    fwrite(type, 4, 1, file);
    fwrite(data, 1, size, file);
    fwrite(&checksum, sizeof(checksum), 1, file);
}

static bool write_file(const char *path, unsigned width, unsigned height, const void *packed, uint32_t size)
{
    const struct __attribute__((packed)) {
        uint32_t width, height;
        uint8_t depth, colour_type, compression, filter, interlace;
    } header = {.width = htonl(width), .height = htonl(height), .depth = 8, .colour_type = 2};

    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    fputs("\x89PNG\r\n\x1a\n", file);
    write_chunk(file, "IHDR", &header, sizeof(header));
    write_chunk(file, "IDAT", packed, size);
    write_chunk(file, "IEND", "", 0);
    bool failed = ferror(file);
    return fclose(file) == 0 && !failed;
}

bool png_write(const char *path, const void *pixels, unsigned width, unsigned height)
{
    /* Each row starts with the number of its filter, and 0 is none. */
    size_t row_size = 3 * (size_t)width;
    size_t plain_size = (1 + row_size) * height;
    uLongf packed_size = compressBound(plain_size);
    Bytef *plain = calloc(1, plain_size + packed_size);
    if (!plain)
        return false;
    for (size_t row = 0; row < height; row++)
        memcpy(plain + row * (1 + row_size) + 1, (const char *)pixels + row * row_size, row_size);

    Bytef *packed = plain + plain_size;
    bool written = compress(packed, &packed_size, plain, plain_size) == Z_OK &&
                   write_file(path, width, height, packed, packed_size);
    free(plain);
    return written;
}
