/* Counted objects of the program's, which graphs keep alive. */
#pragma once

#include "ctx/core/error.h"
#include "util/handle.h"
#include "util/range_tree.h"

struct user_object {
    struct handle_slot slot;
    _Atomic uint64_t references;
    hipHostFn_t destroy;
    void *pointer;
};

/* What one graph holds. Zero is none. */
struct user_references {
    struct range_tree by_object; /* by their addresses */
    size_t count;
};

/* NULL, with a message, for a handle that is not alive. */
struct user_object *user_object_from_handle(hipUserObject_t handle);
hipError_t user_object_create(void *pointer, hipHostFn_t destroy, uint64_t references, hipUserObject_t *out);
/* The last one calls the program's function, so hold no lock. False, with nothing done, if it has fewer. */
bool user_object_release(struct user_object *object, uint64_t count);

/* Takes over references that the caller has. */
hipError_t user_references_add(struct user_references *references, struct user_object *object, uint64_t count);
/* Releases as many of `count` as it holds. */
void user_references_drop(struct user_references *references, struct user_object *object, uint64_t count);
/* Adds new references to all that `from` holds. */
hipError_t user_references_copy(struct user_references *references, const struct user_references *from);
void user_references_clear(struct user_references *references);
