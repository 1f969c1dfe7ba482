/*
 * The input as the contents of a compressed bundle, where a mutation of compressed bytes seldom reaches. Its length
 * picks the format and the method, and its last byte how wrong the stated size is.
 *
 * fuzz-sources: src/codeobj/[a-z]*.c
 * fuzz-packages: libelf msgpack-c/msgpack zlib libzstd
 * fuzz-seeds: tests/codeobj/generic.bundle
 */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "codeobj/codeobj.h"
#include "fuzz.h"

static void extract_all(const void *data, size_t size)
{
    struct co_bundle *bundle;
    struct co_error error;

    if (co_bundle_open(data, size, &bundle, &error) != CO_OK)
        return;
    for (size_t i = co_bundle_count(bundle); i-- > 0;) {
        struct co_image image;
        if (co_bundle_extract(bundle, i, &image, &error) == CO_OK)
            free(image.owned);
    }
    co_bundle_close(bundle);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t version = 1 + (size % 3);
    bool zstd = size % 2;
    size_t field = version == 3 ? 8 : 4;
    size_t stored_field = version == 1 ? 0 : field;
    size_t header = 16 + stored_field + field;
    uLongf packed = ZSTD_compressBound(size);
    uint8_t *bundle = calloc(1, header + packed);

    if (zstd)
        packed = ZSTD_compress(bundle + header, packed, data, size, 1);
    else
        compress2(bundle + header, &packed, data, size, 1);

    uint64_t stored = header + packed;
    uint64_t unpacked = size ? size << (data[size - 1] % 24) : 0;
    memcpy(bundle, (uint8_t[]){'C', 'C', 'O', 'B', version, 0, zstd, 0}, 8);
    memcpy(bundle + 8, &stored, stored_field);
    memcpy(bundle + 8 + stored_field, &unpacked, field);
    extract_all(bundle, stored);
    free(bundle);
    return 0;
}
