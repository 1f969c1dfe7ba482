/* Random insertions and removals, against an array that names the owner of each address. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "util/range_tree.h"

enum {
    ADDRESSES = 4096,
    LONGEST = 8,
    TURNS = 100000
};

static struct range *owners[ADDRESSES + LONGEST];

static void set_owner(const struct range *range, struct range *owner)
{
    for (size_t i = 0; i < range->size; i++)
        owners[range->start + i] = owner;
}

static void insert(struct range_tree *tree, struct range *range)
{
    bool overlaps = false;
    for (size_t i = 0; i < range->size; i++)
        overlaps |= owners[range->start + i] != NULL;
    const struct range *obstacle = range_tree_insert(tree, range);
    assert_int_equal(obstacle != NULL, overlaps);
    if (obstacle)
        assert_true(obstacle->start < range->start + range->size && range->start < obstacle->start + obstacle->size);
    else
        set_owner(range, range);
}

static void check_lookups(const struct range_tree *tree, size_t address)
{
    size_t above = address;
    size_t below = address;
    while (above < ARRAY_SIZE(owners) - 1 && !owners[above])
        above++;
    while (below && !owners[below])
        below--;
    assert_ptr_equal(range_tree_find(tree, address), owners[address]);
    assert_ptr_equal(range_tree_next(tree, address), owners[above]);
    assert_ptr_equal(range_tree_previous(tree, address), owners[below]);
}

static void agrees_with_an_array(void **state)
{
    static struct range ranges[ADDRESSES];
    struct range_tree tree = {0};
    uint32_t random = 1;
    (void)state;
    for (int turn = 0; turn < TURNS; turn++) {
        random = random * 1664525 + 1013904223;
        size_t address = (random >> 8) % ADDRESSES;
        struct range *range = &ranges[address];
        if (owners[address] == range) {
            range_tree_remove(&tree, range);
            set_owner(range, NULL);
        } else {
            *range = (struct range){.start = address, .size = 1 + (random >> 24) % LONGEST};
            insert(&tree, range);
        }
        check_lookups(&tree, address);
        check_lookups(&tree, (random >> 20) % ADDRESSES);
    }
}

/* Allocators hand out addresses in order, which would make a list of a plain search tree. */
static void stays_shallow_when_filled_in_order(void **state)
{
    static struct range ranges[ADDRESSES];
    struct range_tree tree = {0};
    size_t steps = 0;
    (void)state;
    for (size_t i = 0; i < ADDRESSES; i++) {
        ranges[i] = (struct range){.start = i * 4096, .size = 4096};
        assert_null(range_tree_insert(&tree, &ranges[i]));
    }
    for (const struct range *range = ranges; range < ranges + ADDRESSES; range++)
        for (const struct range *node = tree.root; node != range; node = range < node ? node->left : node->right)
            steps++;
    /* A random tree's mean depth is below 2 ln n, which is 16.6 here. */
    assert_true(steps / ADDRESSES < 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_an_array),
        cmocka_unit_test(stays_shallow_when_filled_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
