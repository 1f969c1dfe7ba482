/* Reads a compressed bundle or code object as a stream, so that only the part that is wanted is ever held in memory. */
#pragma once

#include "codeobj/input.h"

#define CO_COMPRESSED_MAGIC "CCOB"

struct co_compressed_header {
    const char *what; /* the noun for it in messages */
    enum co_packing packing;
    size_t size;          /* of the header */
    uint64_t stored_size; /* header included; zero if the format does not say */
    uint64_t unpacked_size;
};

struct co_unpacker;

enum co_status co_compressed_header_read(struct co_input *input, struct co_compressed_header *header,
                                         struct co_error *error);

/* `input` must outlive the unpacker. */
enum co_status co_unpacker_create(struct co_input *input, const struct co_compressed_header *header,
                                  struct co_unpacker **out, struct co_error *error);
void co_unpacker_destroy(struct co_unpacker *unpacker);

/* Copies a range of the unpacked bundle. Going backwards starts the stream again, up to a limit on all that is
 * unpacked. */
enum co_status co_unpacker_read(struct co_unpacker *unpacker, uint64_t offset, void *destination, size_t size,
                                struct co_error *error);
/* The same for an ELF, of at least a header's size, into memory that `image` then owns. */
enum co_status co_unpacker_read_elf(struct co_unpacker *unpacker, uint64_t offset, uint64_t size,
                                    struct co_image *image, struct co_error *error);
/* Unpacks the rest, and gives the offset in the input at which the stream ends. Zero if it is damaged. */
uint64_t co_unpacker_find_end(struct co_unpacker *unpacker);
