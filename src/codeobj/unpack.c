#include "codeobj/unpack.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "codeobj/elf_check.h"
#include "codeobj/error.h"

#define HASH_SIZE 8
#define MAX_WINDOW_LOG 30 /* clang's highest level uses 27 */

struct co_unpacker {
    struct co_input *input;
    struct co_compressed_header header;
    uint64_t consumed; /* an offset in the input */
    uint64_t position; /* an offset in the unpacked bundle */
    uint64_t repeated; /* what restarts have thrown away */
    bool ended;
    ZSTD_DStream *zstd; /* NULL for zlib */
    z_stream zlib;
    unsigned char skipped[64 * KIB];
};

enum co_status co_compressed_header_read(struct co_input *input, struct co_compressed_header *header,
                                         struct co_error *error)
{
    static const struct {
        size_t stored, unpacked;
    } field_sizes[] = {[1] = {0, 4}, [2] = {4, 4}, [3] = {8, 8}};

    enum co_status status = co_input_require(input, 0, 8, "the compressed bundle's header", error);
    if (status != CO_OK)
        return status;

    unsigned version = co_load(input->data + 4, 2);
    unsigned method = co_load(input->data + 6, 2);
    if (version == 0 || version >= ARRAY_SIZE(field_sizes))
        return co_damaged(error, "the compressed bundle has format %u; formats 1 to 3 are known", version);
    if (method > 1)
        return co_damaged(error, "the bundle is compressed by method %u, which is neither zlib nor zstd", method);

    header->what = "bundle";
    header->packing = method == 0 ? CO_ZLIB : CO_ZSTD;
    header->size = 8 + field_sizes[version].stored + field_sizes[version].unpacked + HASH_SIZE;
    status = co_input_require(input, 0, header->size, "the compressed bundle's header", error);
    if (status != CO_OK)
        return status;

    header->stored_size = co_load(input->data + 8, field_sizes[version].stored);
    header->unpacked_size = co_load(input->data + 8 + field_sizes[version].stored, field_sizes[version].unpacked);
    if (header->unpacked_size > CO_MAX_BUNDLE_SIZE)
        return co_damaged(error, "the bundle unpacks to %zu bytes, past the limit of %d GiB",
                          (size_t)header->unpacked_size, (int)(CO_MAX_BUNDLE_SIZE / GIB));
    if (version == 1)
        return CO_OK;
    if (header->stored_size <= header->size)
        return co_damaged(error, "the compressed bundle is no larger than its own header");
    return co_input_require(input, 0, header->stored_size, "the compressed bundle", error);
}

enum co_status co_unpacker_create(struct co_input *input, const struct co_compressed_header *header,
                                  struct co_unpacker **out, struct co_error *error)
{
    struct co_unpacker *unpacker = calloc(1, sizeof(*unpacker));
    if (!unpacker)
        return co_no_memory(error);

    unpacker->input = input;
    unpacker->header = *header;
    unpacker->consumed = header->size;
    if (header->packing == CO_ZSTD)
        unpacker->zstd = ZSTD_createDStream();
    if (header->packing == CO_ZSTD ? !unpacker->zstd : inflateInit(&unpacker->zlib) != Z_OK) {
        free(unpacker);
        return co_no_memory(error);
    }
    if (unpacker->zstd)
        ZSTD_DCtx_setParameter(unpacker->zstd, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
    *out = unpacker;
    return CO_OK;
}

void co_unpacker_destroy(struct co_unpacker *unpacker)
{
    if (!unpacker)
        return;
    if (unpacker->zstd)
        ZSTD_freeDStream(unpacker->zstd);
    else
        inflateEnd(&unpacker->zlib);
    free(unpacker);
}

static void restart(struct co_unpacker *unpacker)
{
    if (unpacker->zstd)
        ZSTD_DCtx_reset(unpacker->zstd, ZSTD_reset_session_only);
    else
        inflateReset(&unpacker->zlib);
    unpacker->consumed = unpacker->header.size;
    unpacker->repeated += unpacker->position;
    unpacker->position = 0;
    unpacker->ended = false;
}

/* The compressed bytes that can be read next: none at the end of the input. */
static ZSTD_inBuffer next_input(struct co_unpacker *unpacker)
{
    struct co_input *input = unpacker->input;
    uint64_t end = unpacker->header.stored_size ? unpacker->header.stored_size : input->size;

    if (end == CO_SIZE_UNKNOWN) {
        struct co_error ignored;
        size_t rest = co_input_page_rest(input, unpacker->consumed);
        bool readable = co_input_require(input, unpacker->consumed, rest, "", &ignored) == CO_OK;
        end = unpacker->consumed + (readable ? rest : 0);
    }
    return (ZSTD_inBuffer){input->data + unpacker->consumed, min_u64(end - unpacker->consumed, GIB), 0};
}

static enum co_status step_zstd(struct co_unpacker *unpacker, ZSTD_inBuffer *in, ZSTD_outBuffer *out,
                                struct co_error *error)
{
    size_t result = ZSTD_decompressStream(unpacker->zstd, out, in);

    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return co_no_memory(error);
    if (ZSTD_isError(result))
        return co_damaged(error, "the compressed %s is damaged (zstd: %s)", unpacker->header.what,
                          ZSTD_getErrorName(result));
    unpacker->ended = result == 0;
    return CO_OK;
}

static enum co_status step_zlib(struct co_unpacker *unpacker, ZSTD_inBuffer *in, ZSTD_outBuffer *out,
                                struct co_error *error)
{
    z_stream *stream = &unpacker->zlib;

    stream->next_in = in->src;
    stream->avail_in = in->size;
    stream->next_out = out->dst;
    stream->avail_out = out->size;
    int result = inflate(stream, Z_NO_FLUSH);
    in->pos = in->size - stream->avail_in;
    out->pos = out->size - stream->avail_out;

    if (result == Z_MEM_ERROR)
        return co_no_memory(error);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
        return co_damaged(error, "the compressed %s is damaged (zlib: %s)", unpacker->header.what,
                          stream->msg ? stream->msg : "no cause");
    unpacker->ended = result == Z_STREAM_END;
    return CO_OK;
}

static enum co_status produce(struct co_unpacker *unpacker, void *destination, size_t size, struct co_error *error)
{
    for (size_t done = 0; done < size;) {
        if (unpacker->ended)
            return co_damaged(error, "the %s unpacks to %zu bytes, and its header says %zu", unpacker->header.what,
                              (size_t)unpacker->position, (size_t)unpacker->header.unpacked_size);

        ZSTD_inBuffer in = next_input(unpacker);
        ZSTD_outBuffer out = {(char *)destination + done, min_u64(size - done, GIB), 0};
        enum co_status status = (unpacker->zstd ? step_zstd : step_zlib)(unpacker, &in, &out, error);
        if (status != CO_OK)
            return status;
        if (in.pos == 0 && out.pos == 0 && !unpacker->ended)
            return co_damaged(error, "the compressed %s is cut short at byte %zu", unpacker->header.what,
                              (size_t)unpacker->consumed);

        unpacker->consumed += in.pos;
        unpacker->position += out.pos;
        done += out.pos;
    }
    return CO_OK;
}

enum co_status co_unpacker_read(struct co_unpacker *unpacker, uint64_t offset, void *destination, size_t size,
                                struct co_error *error)
{
    enum co_status status = CO_OK;

    if (!co_range_within(offset, size, unpacker->header.unpacked_size))
        return co_damaged(error, "the unpacked %s is cut short at byte %zu", unpacker->header.what,
                          (size_t)unpacker->header.unpacked_size);
    if (offset < unpacker->position)
        restart(unpacker);
    if (unpacker->repeated + offset + size > CO_MAX_BUNDLE_SIZE)
        return co_damaged(error,
                          "the parts of the %s overlap or are out of order, which takes its unpacking past the "
                          "limit of %d GiB",
                          unpacker->header.what, (int)(CO_MAX_BUNDLE_SIZE / GIB));
    while (status == CO_OK && unpacker->position < offset)
        status = produce(unpacker, unpacker->skipped, min_u64(offset - unpacker->position, sizeof(unpacker->skipped)),
                         error);
    if (status == CO_OK)
        status = produce(unpacker, destination, size, error);
    if (status != CO_OK)
        restart(unpacker); /* neither library may be called again after an error */
    return status;
}

uint64_t co_unpacker_find_end(struct co_unpacker *unpacker)
{
    struct co_error ignored;

    while (!unpacker->ended && unpacker->position <= unpacker->header.unpacked_size &&
           produce(unpacker, unpacker->skipped, sizeof(unpacker->skipped), &ignored) == CO_OK)
        ;
    return unpacker->ended ? unpacker->consumed : 0;
}

/* The buffer grows with what the stream really gives, so a false size costs no memory. */
enum co_status co_unpacker_read_elf(struct co_unpacker *unpacker, uint64_t offset, uint64_t size,
                                    struct co_image *image, struct co_error *error)
{
    unsigned char *buffer = NULL;
    enum co_status status = CO_OK;

    for (size_t done = 0; status == CO_OK && done < size;) {
        size_t capacity = min_u64(size, max_u64(4 * done, MIB));
        unsigned char *grown = realloc(buffer, capacity);
        if (!grown) {
            status = co_no_memory(error);
            break;
        }
        buffer = grown;
        status = co_unpacker_read(unpacker, offset + done, buffer + done, capacity - done, error);
        if (status == CO_OK && done == 0)
            status = co_elf_check_header(buffer, error);
        done = capacity;
    }
    if (status != CO_OK) {
        free(buffer);
        return status;
    }
    *image = (struct co_image){buffer, size, buffer};
    return CO_OK;
}
