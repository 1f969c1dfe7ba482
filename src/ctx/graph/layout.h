/*
 * Chooses the addresses of a graph's allocations while the graph is built. An allocation may take the place of others
 * whose free nodes it follows, so the graph needs no more memory than is allocated at one time. The thread that changes
 * the graph is the only one to use its layout.
 *
 * Searching a new node's ancestors for free nodes would take quadratic time. Instead the free nodes are threaded on
 * chains, in which each follows the one before, and each node knows its latest ancestor on each chain: its history.
 */
#pragma once

#include "ctx/memory/arena.h"

enum {
    /* A history forgets the oldest chains past this many. That only costs memory, which might have been used again. */
    LAYOUT_MAX_CHAINS = 128
};

struct free_point;
struct history; /* NULL is the empty one */
struct layout;
struct piece;

/* The histories of a new node's dependencies, joined. It is empty when `only` and `count` are 0. */
struct ancestry {
    const struct history *only; /* while they are all the same, and then `points` is not filled in */
    unsigned count;
    struct free_point *points[LAYOUT_MAX_CHAINS];
};

void ancestry_add(struct ancestry *ancestry, const struct history *history);

/* NULL for want of memory. */
struct layout *layout_create(void);
/* Accepts NULL. The caller holds `arena_lock`. */
void layout_destroy(struct layout *layout);

/*
 * Gives `block`, which has its size set, its address and its arena; the arena takes it over. NULL for want of memory or
 * addresses. The caller holds `arena_lock`.
 */
struct piece *layout_allocate(struct layout *layout, struct ancestry *ancestry, struct device *device,
                              hb_agent_set users, struct arena_block *block);

/* Makes the history of a new node, which frees `freed` unless that is NULL. False for want of memory. */
bool layout_add_node(struct layout *layout, struct ancestry *ancestry, struct piece *freed,
                     const struct history **history);
