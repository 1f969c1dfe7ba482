#include "ctx/graph/user_object.h"

#include <stdlib.h>

HANDLE_TABLE(user_object_table, HANDLE_USER_OBJECT, struct user_object);

struct user_object *user_object_from_handle(hipUserObject_t handle)
{
    return found_or_report(handle_find(&user_object_table, handle), handle,
                           "a user object, or its last reference has gone");
}

hipError_t user_object_create(void *pointer, hipHostFn_t destroy, uint64_t references, hipUserObject_t *out)
{
    struct user_object *object = handle_allocate(&user_object_table);
    if (!object)
        return hipErrorOutOfMemory;
    object->references = references;
    object->destroy = destroy;
    object->pointer = pointer;
    *out = handle_publish(&user_object_table, &object->slot);
    return hipSuccess;
}

bool user_object_release(struct user_object *object, uint64_t count)
{
    uint64_t had = object->references;
    while (had >= count && !atomic_compare_exchange_weak(&object->references, &had, had - count))
        ;
    if (had == count) {
        hipHostFn_t destroy = object->destroy;
        void *pointer = object->pointer;
        handle_free(&user_object_table, &object->slot);
        destroy(pointer);
    }
    return had >= count;
}

struct user_reference {
    struct range range; /* the first byte of the object */
    uint64_t count;
};

static struct user_reference *reference_of(struct range *range)
{
    return range ? container_of(range, struct user_reference, range) : NULL;
}

static struct user_object *object_of(const struct user_reference *reference)
{
    return (struct user_object *)reference->range.start;
}

hipError_t user_references_add(struct user_references *references, struct user_object *object, uint64_t count)
{
    struct user_reference *known = reference_of(range_tree_find(&references->by_object, (uintptr_t)object));
    if (!known) {
        known = malloc(sizeof(*known));
        if (!known)
            return hipErrorOutOfMemory;
        *known = (struct user_reference){.range = {.start = (uintptr_t)object, .size = 1}};
        range_tree_insert(&references->by_object, &known->range);
        references->count++;
    }
    known->count += count;
    return hipSuccess;
}

void user_references_drop(struct user_references *references, struct user_object *object, uint64_t count)
{
    struct user_reference *known = reference_of(range_tree_find(&references->by_object, (uintptr_t)object));
    if (!known)
        return;
    count = min_u64(count, known->count);
    known->count -= count;
    if (!known->count) {
        range_tree_remove(&references->by_object, &known->range);
        references->count--;
        free(known);
    }
    user_object_release(object, count);
}

hipError_t user_references_copy(struct user_references *references, const struct user_references *from)
{
    const struct user_reference *item = NULL;
    while ((item = reference_of(range_tree_next(&from->by_object, item ? item->range.start + 1 : 0)))) {
        hipError_t error = user_references_add(references, object_of(item), item->count);
        if (error != hipSuccess)
            return error;
        object_of(item)->references += item->count;
    }
    return hipSuccess;
}

void user_references_clear(struct user_references *references)
{
    while (references->by_object.root)
        user_references_drop(references, object_of(reference_of(references->by_object.root)), UINT64_MAX);
}
