/*
 * The bytes of the driver's buffers. All of a process's lie in one sparse memory file, its arena, so a buffer costs no
 * descriptor, and only the pages that have been touched. Offsets are never used twice.
 *
 * A dma-buf is another opening of that file, positioned at the buffer. Whoever holds a shared buffer holds a read lock
 * on its first byte, which the kernel drops with the last descriptor or mapping; the pages go when no lock is left.
 * Under the device's lock, unless a function says otherwise.
 */
#pragma once

#include "base/descriptors.h"

#include <stdint.h>

/* Lies in the page before a shared buffer, and tells an importer what that is. */
struct arena_label {
    uint64_t offset;
    uint64_t size;
    uint32_t gpu_id;
    uint32_t flags;
    uint32_t ipc_flags;
    uint8_t metadata[512];
};

struct extent {
    struct arena *arena;
    uint64_t offset;
    uint64_t size;
    uint8_t *host;
    bool is_shared;
    bool is_imported;
};

/* How another process finds a shared buffer. It has the size of the driver's IPC handle. */
struct arena_handle {
    uint32_t process;
    uint32_t descriptor;
    uint64_t page : 44;
    /* The low bits of the arena's inode, which show when the descriptor has come to mean another file. */
    uint64_t inode : 20;
};

bool arena_allocate(uint64_t size, struct extent *extent);
/* `descriptor` is a dma-buf, and stays the caller's. */
bool arena_import(int descriptor, struct extent *extent);
void arena_release(struct extent *extent);
/* As mmap(), from `offset` within the extent. */
void *arena_map(const struct extent *extent, void *address, size_t size, int protection, int flags, uint64_t offset);
/* Returns how many of the bytes it wrote. The caller stores the rest through the mapping. */
uint64_t arena_write(const struct extent *extent, uint64_t offset, const void *bytes, uint64_t size);
bool arena_holds(const struct extent *extent, int descriptor);

/* Writing the label makes the extent shared. The functions from here to arena_export() need a shared extent. */
bool arena_write_label(struct extent *extent, const struct arena_label *label);
bool arena_label_of(const struct extent *extent, struct arena_label *label);
struct arena_handle arena_handle_of(const struct extent *extent);
/* These two give a dma-buf, or a negative errno. */
int arena_export(const struct extent *extent, int flags);
int arena_open_handle(const struct arena_handle *handle);

/*
 * These two need no lock. arena_is_file() is a quick test that every dma-buf passes. arena_read_label() is exact: it is
 * false for any other file.
 */
bool arena_is_file(const struct stat *status);
bool arena_read_label(int descriptor, struct arena_label *label);

void arena_forget_all(void);
