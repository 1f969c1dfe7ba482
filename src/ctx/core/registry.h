/* Objects that the ABI names by a real address, so that a handle table cannot hold them. This tells which are alive. */
#pragma once

#include "ctx/core/device.h"
#include "util/range_tree.h"

/* A member of each object. */
struct registered {
    struct range key;
    struct device *device;
};

struct registry {
    struct lock lock;
    struct range_tree tree;
};

void registry_add(struct registry *registry, struct registered *entry, const void *key, struct device *device);
/* These give NULL if there is no such object. If several threads take the same one, one of them gets it. */
struct registered *registry_find(struct registry *registry, const void *key);
struct registered *registry_take(struct registry *registry, const void *key);
/* Takes the device's next object. `*cursor` starts at 0. */
struct registered *registry_take_next(struct registry *registry, const struct device *device, uintptr_t *cursor);
