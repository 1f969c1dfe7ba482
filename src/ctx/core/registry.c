#include "ctx/core/registry.h"

void registry_add(struct registry *registry, struct registered *entry, const void *key, struct device *device)
{
    *entry = (struct registered){{.start = (uintptr_t)key, .size = 1}, device};
    lock_acquire(&registry->lock);
    range_tree_insert(&registry->tree, &entry->key);
    lock_release(&registry->lock);
}

static struct registered *unlock(struct registry *registry, struct range *key, bool remove)
{
    if (key && remove)
        range_tree_remove(&registry->tree, key);
    lock_release(&registry->lock);
    return key ? container_of(key, struct registered, key) : NULL;
}

struct registered *registry_find(struct registry *registry, const void *key)
{
    lock_acquire(&registry->lock);
    return unlock(registry, range_tree_find(&registry->tree, (uintptr_t)key), false);
}

struct registered *registry_take(struct registry *registry, const void *key)
{
    lock_acquire(&registry->lock);
    return unlock(registry, range_tree_find(&registry->tree, (uintptr_t)key), true);
}

struct registered *registry_take_next(struct registry *registry, const struct device *device, uintptr_t *cursor)
{
    lock_acquire(&registry->lock);
    struct range *key = range_tree_next(&registry->tree, *cursor);
    while (key && container_of(key, struct registered, key)->device != device)
        key = range_tree_next(&registry->tree, key->start + 1);
    if (key)
        *cursor = key->start;
    return unlock(registry, key, true);
}
