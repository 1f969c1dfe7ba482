/*
 * kpack archives, in which ROCm's builds keep the code objects that they take out of programs and libraries.
 *
 * An archive is a header, the code objects, and a table in MessagePack. Only the table is held in memory. No file stays
 * open, so a call that reads is given a descriptor.
 */
#pragma once

#include "codeobj/codeobj.h"

#define CO_KPACK_MAGIC "KPAK"

struct co_kpack_entry {
    const char *unit;   /* the binary's name, '#' and the index of a translation unit */
    const char *target; /* printable ASCII */
    uint64_t size;      /* unpacked; stated only in a compressed archive */
    uint32_t ordinal;   /* its place among the stored code objects */
};

/* One thread at a time may use it. */
struct co_kpack;

enum co_status co_kpack_open(int file, struct co_kpack **out, struct co_error *error);
void co_kpack_close(struct co_kpack *archive);

/* The entries are sorted by unit, and then by target. */
size_t co_kpack_count(const struct co_kpack *archive);
const struct co_kpack_entry *co_kpack_entry(const struct co_kpack *archive, size_t index);

/* Finds the unit's entry that fits the target id `gpu` best, and gives its rank by co_target_fit(); 0 if none fits. */
unsigned co_kpack_choose(const struct co_kpack *archive, const char *unit, const char *gpu, size_t *index);

/* Reads one entry into memory that `image` then owns. `file` is the one that the table came from. */
enum co_status co_kpack_extract(struct co_kpack *archive, int file, size_t index, struct co_image *image,
                                struct co_error *error);
/* The same, and checks that the ELF is whole and that its own header fits `gpu`. */
enum co_status co_kpack_extract_for(struct co_kpack *archive, int file, size_t index, const char *gpu,
                                    struct co_image *image, struct co_error *error);
