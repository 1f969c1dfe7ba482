#include "util/range_tree.h"

/* A hash of the address stands in for the treap's random priority. */
static uint64_t priority(const struct range *range)
{
    uint64_t bits = range->start * UINT64_C(0x9e3779b97f4a7c15);
    return (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

struct range *range_tree_next(const struct range_tree *tree, uintptr_t address)
{
    struct range *best = NULL;
    for (struct range *node = tree->root; node;) {
        if (node->start + node->size > address) {
            best = node;
            node = node->left;
        } else {
            node = node->right;
        }
    }
    return best;
}

struct range *range_tree_previous(const struct range_tree *tree, uintptr_t address)
{
    struct range *best = NULL;
    for (struct range *node = tree->root; node;) {
        if (node->start <= address) {
            best = node;
            node = node->right;
        } else {
            node = node->left;
        }
    }
    return best;
}

struct range *range_tree_insert(struct range_tree *tree, struct range *range)
{
    /* The ranges on either side of the new one both lie on the way down to its place among the leaves. */
    uint64_t rank = priority(range);
    struct range **link = NULL;
    struct range **way = &tree->root;
    for (struct range *node; (node = *way);) {
        if (!link && priority(node) <= rank)
            link = way;
        if (range->start + range->size <= node->start)
            way = &node->left;
        else if (node->start + node->size <= range->start)
            way = &node->right;
        else
            return node;
    }
    link = link ? link : way;

    /* Split what hangs there into the new node's two subtrees. */
    struct range **lower = &range->left;
    struct range **higher = &range->right;
    for (struct range *node = *link; node;) {
        if (node->start < range->start) {
            *lower = node;
            lower = &node->right;
            node = node->right;
        } else {
            *higher = node;
            higher = &node->left;
            node = node->left;
        }
    }
    *lower = *higher = NULL;
    *link = range;
    return NULL;
}

void range_tree_remove(struct range_tree *tree, struct range *range)
{
    struct range **link = &tree->root;
    while (*link != range)
        link = range->start < (*link)->start ? &(*link)->left : &(*link)->right;

    struct range *lower = range->left;
    struct range *higher = range->right;
    while (lower && higher) {
        if (priority(lower) > priority(higher)) {
            *link = lower;
            link = &lower->right;
            lower = lower->right;
        } else {
            *link = higher;
            link = &higher->left;
            higher = higher->left;
        }
    }
    *link = lower ? lower : higher;
}
