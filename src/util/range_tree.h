/* An ordered set of address ranges that do not overlap: an intrusive treap. The caller locks. */
#pragma once

#include "util/macros.h"

struct range {
    uintptr_t start;
    size_t size; /* not 0 */
    struct range *left, *right;
};

struct range_tree {
    struct range *root;
};

/*
 * The range that holds `address`, or NULL. It reads each link once, so during a change it may give a wrong range, but
 * only one that is or was in the tree.
 */
static ALWAYS_INLINE struct range *range_tree_find(const volatile struct range_tree *tree, uintptr_t address)
{
    const volatile struct range *node = tree->root;
    while (node) {
        uintptr_t start = node->start;
        if (address < start)
            node = node->left;
        else if (address - start >= node->size)
            node = node->right;
        else
            break;
    }
    return (struct range *)node;
}

/* The lowest range that ends after `address`, or NULL. */
struct range *range_tree_next(const struct range_tree *tree, uintptr_t address);
/* The highest range that starts at or before `address`, or NULL. */
struct range *range_tree_previous(const struct range_tree *tree, uintptr_t address);
/* Gives NULL, or a range that is in the way and then changes nothing. */
struct range *range_tree_insert(struct range_tree *tree, struct range *range);
void range_tree_remove(struct range_tree *tree, struct range *range);

/* The range that starts at `address`, or NULL. */
static inline struct range *range_tree_find_start(const struct range_tree *tree, uintptr_t address)
{
    struct range *range = range_tree_find(tree, address);
    return range && range->start == address ? range : NULL;
}
