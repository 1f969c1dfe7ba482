#include "ctx/graph/user_object.h"

#include <stdlib.h>

HANDLE_TABLE(user_object_table, HANDLE_USER_OBJECT, struct user_object);

struct user_object *user_object_from_handle(hipUserObject_t handle)
{
    struct user_object *object = handle_find(&user_object_table, handle);
    if (!object)
        error_log("%p is not a user object, or its last reference has gone", (void *)handle);
    return object;
}

hipError_t user_object_create(void *pointer, hipHostFn_t destroy, uint64_t references, struct user_object **out)
{
    struct user_object *object = handle_allocate(&user_object_table);
    if (!object)
        return hipErrorOutOfMemory;
    object->references = references;
    object->destroy = destroy;
    object->pointer = pointer;
    handle_publish(&user_object_table, &object->slot);
    *out = object;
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

static struct user_reference *find(const struct user_references *references, const struct user_object *object)
{
    for (size_t i = 0; i < references->count; i++)
        if (references->items[i].object == object)
            return &references->items[i];
    return NULL;
}

hipError_t user_references_add(struct user_references *references, struct user_object *object, uint64_t count)
{
    struct user_reference *known = find(references, object);
    if (known) {
        known->count += count;
        return hipSuccess;
    }
    struct user_reference *items = reallocarray(references->items, references->count + 1, sizeof(*items));
    if (!items)
        return hipErrorOutOfMemory;
    items[references->count++] = (struct user_reference){object, count};
    references->items = items;
    return hipSuccess;
}

void user_references_drop(struct user_references *references, struct user_object *object, uint64_t count)
{
    struct user_reference *known = find(references, object);
    if (!known)
        return;
    count = min_u64(count, known->count);
    known->count -= count;
    if (!known->count)
        *known = references->items[--references->count];
    user_object_release(object, count);
}

hipError_t user_references_copy(struct user_references *references, const struct user_references *from)
{
    for (size_t i = 0; i < from->count; i++) {
        const struct user_reference *item = &from->items[i];
        hipError_t error = user_references_add(references, item->object, item->count);
        if (error != hipSuccess)
            return error;
        item->object->references += item->count;
    }
    return hipSuccess;
}

void user_references_clear(struct user_references *references)
{
    for (size_t i = 0; i < references->count; i++)
        user_object_release(references->items[i].object, references->items[i].count);
    free(references->items);
    *references = (struct user_references){0};
}
