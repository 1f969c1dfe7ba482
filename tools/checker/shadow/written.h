/*
 * Which bytes of an allocation, or of a block's shared memory, hold a value. The others have never been written, or
 * have been written with an undefined value, whose origin is kept. No function needs a lock: threads that use different
 * bytes do not disturb each other.
 */
#pragma once

#include "checker/base.h"

/* The number of an origin (see origin.h) fits in the bits below this one, which says that it went through arithmetic.
 */
#define ORIGIN_COMPUTED 0x8000U

struct written;

/* No byte is written at first. */
struct written *written_create(uint64_t size);
void written_destroy(struct written *written);

void written_set(struct written *written, uint64_t offset, uint64_t size);
/* `origin` is 0 for bytes that have never been written. */
void written_clear(struct written *written, uint64_t offset, uint64_t size, uint16_t origin);
/* `from` is NULL for memory that counts as written. The two ranges do not overlap. */
void written_copy(struct written *to, uint64_t to_offset, const struct written *from, uint64_t from_offset,
                  uint64_t size);

/* Starts to bring the state of a byte into the processor's cache. */
void written_prefetch(const struct written *written, uint64_t offset);
/* Whether all the bytes before `end` hold a value. It remembers how far that is so, and is quick when asked again. */
bool written_up_to(struct written *written, uint64_t end);
bool written_all(const struct written *written, uint64_t offset, uint64_t size);
/* Bit B is set if byte `offset + B` holds no value. `size` is at most 64. */
uint64_t written_missing(const struct written *written, uint64_t offset, unsigned size);
/* Where the last bytes of a range start that have never been written, not even with an undefined value. */
uint64_t written_end(const struct written *written, uint64_t offset, uint64_t size);
/* Of a byte that holds no value. */
uint16_t written_origin(const struct written *written, uint64_t offset);

struct unwritten_run {
    uint64_t offset;
    uint64_t size;
    uint16_t origin;
};

/*
 * Finds bytes that should not go to the host. Structs have padding and members that are not set, so bytes that were
 * only left alone or moved pass if they repeat with a period, as in an array, or are the gaps of one small struct.
 */
bool written_find_mistake(const struct written *written, uint64_t offset, uint64_t size, struct unwritten_run *run);
