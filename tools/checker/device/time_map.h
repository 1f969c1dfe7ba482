/*
 * What a wave knows of the other blocks of its kernel: a map from a key, which stands for a wave or a block, to the
 * time before which its accesses are ordered. It is a vector clock in the form of a tree whose nodes are shared, so
 * that a lock or a counter that passes through a million blocks costs a few nodes for each, and not a million entries.
 *
 * NULL is the empty map. A variable that holds a map owns a reference to it. All maps of a kernel have the same
 * `depth`, and one lock must be held to change any of them. Looking up in a map that one owns needs no lock.
 */
#pragma once

#include <stdint.h>

struct time_map;

unsigned time_map_depth(uint64_t key_count);

uint32_t time_map_get(const struct time_map *map, unsigned depth, uint32_t key);
/* These raise times, and never lower one. */
void time_map_raise(struct time_map **map, unsigned depth, uint32_t key, uint32_t time);
void time_map_join(struct time_map **map, unsigned depth, struct time_map *other);

void time_map_clear(struct time_map **map, unsigned depth);
