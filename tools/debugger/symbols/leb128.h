/* Reads and writes DWARF's numbers of varying length. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Reading past the end leaves `at` beyond `end`. */
struct reader {
    uint8_t *at;
    uint8_t *end;
};

static inline void skip(struct reader *reader, uint64_t count)
{
    bool fits = reader->at <= reader->end && count <= (uint64_t)(reader->end - reader->at);

    reader->at = fits ? reader->at + count : reader->end + 1;
}

static inline uint8_t read_byte(struct reader *reader)
{
    uint8_t byte = reader->at < reader->end ? *reader->at : 0;

    skip(reader, 1);
    return byte;
}

static inline uint64_t read_leb128(struct reader *reader)
{
    uint64_t number = 0;

    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = read_byte(reader);
        number |= shift < 64 ? (uint64_t)(byte & 0x7f) << shift : 0;
        if (!(byte & 0x80))
            return number;
    }
}

/* Takes exactly the bytes from `at` to `end`, which LEB128 allows for any number that fits. */
static inline void write_leb128(uint8_t *at, const uint8_t *end, int64_t number)
{
    for (; at < end; at++, number >>= 7)
        *at = (number & 0x7f) | (at + 1 < end ? 0x80 : 0);
}

static inline bool fits_leb128(uint64_t number, unsigned bytes)
{
    return number >> (7 * bytes) == 0;
}
