#include "checker/device/time_map.h"

#include <string.h>

#include "checker/base.h"

#define DIGIT_BITS 3
#define CHILDREN (1U << DIGIT_BITS)
#define LEAF_BITS (DIGIT_BITS + 1)
#define LEAF_TIMES (1U << LEAF_BITS)

/* A node at depth 0 is a leaf. */
struct time_map {
    size_t references;
    union {
        struct time_map *children[CHILDREN];
        uint32_t times[LEAF_TIMES];
    };
};

unsigned time_map_depth(uint64_t key_count)
{
    unsigned depth = 0;

    while ((uint64_t)LEAF_TIMES << (depth * DIGIT_BITS) < key_count)
        depth++;
    return depth;
}

static unsigned digit(uint32_t key, unsigned depth)
{
    return (key >> (LEAF_BITS + ((depth - 1) * DIGIT_BITS))) % CHILDREN;
}

uint32_t time_map_get(const struct time_map *map, unsigned depth, uint32_t key)
{
    for (; map && depth > 0; depth--)
        map = map->children[digit(key, depth)];
    return map ? map->times[key % LEAF_TIMES] : 0;
}

static struct time_map *hold(struct time_map *node)
{
    if (node)
        node->references++;
    return node;
}

void time_map_clear(struct time_map **map, unsigned depth)
{
    struct time_map *node = *map;

    *map = NULL;
    if (!node || --node->references > 0)
        return;
    for (unsigned i = 0; depth > 0 && i < CHILDREN; i++)
        time_map_clear(&node->children[i], depth - 1);
    free(node);
}

/* Makes `*link` a node that nothing else refers to. */
static struct time_map *make_private(struct time_map **link, unsigned depth)
{
    struct time_map *shared = *link;
    if (shared && shared->references == 1)
        return shared;

    struct time_map *own = new_zeroed(1, sizeof(*own));
    if (shared) {
        *own = *shared;
        shared->references--;
        for (unsigned i = 0; depth > 0 && i < CHILDREN; i++)
            hold(own->children[i]);
    }
    own->references = 1;
    *link = own;
    return own;
}

void time_map_raise(struct time_map **map, unsigned depth, uint32_t key, uint32_t time)
{
    if (time_map_get(*map, depth, key) >= time)
        return;
    for (; depth > 0; depth--)
        map = &make_private(map, depth)->children[digit(key, depth)];
    make_private(map, 0)->times[key % LEAF_TIMES] = time;
}

static bool has_same_contents(const struct time_map *first, const struct time_map *second)
{
    return memcmp(first->times, second->times, sizeof(first->times)) == 0;
}

/* A new reference. It is to one of the two wherever that will do, which keeps nodes shared and later joins short. */
static struct time_map *joined(struct time_map *first, struct time_map *second, unsigned depth)
{
    if (!first || !second || first == second)
        return hold(first ? first : second);
    if ((uintptr_t)first > (uintptr_t)second)
        return joined(second, first, depth);

    struct time_map both = {.references = 1};
    for (unsigned i = 0; depth == 0 && i < LEAF_TIMES; i++)
        both.times[i] = larger(first->times[i], second->times[i]);
    for (unsigned i = 0; depth > 0 && i < CHILDREN; i++)
        both.children[i] = joined(first->children[i], second->children[i], depth - 1);

    struct time_map *same = has_same_contents(&both, first) ? first : has_same_contents(&both, second) ? second : NULL;
    if (!same)
        return memcpy(new_zeroed(1, sizeof(both)), &both, sizeof(both));
    for (unsigned i = 0; depth > 0 && i < CHILDREN; i++)
        time_map_clear(&both.children[i], depth - 1);
    return hold(same);
}

void time_map_join(struct time_map **map, unsigned depth, struct time_map *other)
{
    struct time_map *both = joined(*map, other, depth);

    time_map_clear(map, depth);
    *map = both;
}
