/* An ordered set of address ranges that do not overlap: an intrusive treap. The caller locks. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct range {
    uintptr_t start;
    size_t size; /* not 0 */
    struct range *left, *right;
};

struct range_tree {
    struct range *root;
};

static inline struct range *range_tree_find(const struct range_tree *tree, uintptr_t address)
{
    struct range *node = tree->root;
    while (node) {
        if (address < node->start)
            node = node->left;
        else if (address - node->start >= node->size)
            node = node->right;
        else
            break;
    }
    return node;
}

/* The lowest range that ends after `address`, or NULL. */
struct range *range_tree_next(const struct range_tree *tree, uintptr_t address);
/* The highest range that starts at or before `address`, or NULL. */
struct range *range_tree_previous(const struct range_tree *tree, uintptr_t address);
/* Gives NULL, or the range that is in the way and then changes nothing. */
struct range *range_tree_insert(struct range_tree *tree, struct range *range);
void range_tree_remove(struct range_tree *tree, struct range *range);
