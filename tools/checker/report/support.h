/* The lock, memory, hashes and files that the rest of this folder shares. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One lock guards all the state of this folder. It is the last that a thread takes, after the checker's own. */
void report_lock(void);
void report_unlock(void);

/* Returns `memory`. If that is NULL it ends the process, because a lost report would pass for a clean run. */
void *report_need(void *memory);
/* A new string, which the caller frees. */
__attribute__((format(printf, 1, 2))) char *report_format(const char *format, ...);

static inline uint64_t hash_number(uint64_t hash, uint64_t number)
{
    hash = (hash + number + 1) * 0x9e3779b97f4a7c15U;
    hash = (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93U;
    return hash ^ (hash >> 29);
}

/* `text` may be NULL. */
uint64_t hash_text(uint64_t hash, const char *text);

/* A map from 64-bit hashes to pointers. It starts as all zeros, and only grows. */
struct hash_map {
    void *root;
};

/* Where the value for `hash` is kept. The value of a new hash is NULL. */
void **hash_map_slot(struct hash_map *map, uint64_t hash);

/* A lasting copy of a variable, or NULL if it is unset or empty. Call it from a constructor: programs clear theirs. */
const char *report_variable(const char *name);

/*
 * Adds to a file that exists, in one write so that processes do not mix their lines. The file is opened each time,
 * since a program may close descriptors that it does not know.
 */
bool report_append(const char *path, const char *text);
