/*
 * Works out where __shared__ variables lie. The compiler packs each kernel's into one block after it has written their
 * debug information, and leaves no record of the result but its size. So this packs them again by the same rules, for
 * each choice of variables that the kernel might use, and keeps the offsets on which all choices of that size agree.
 * It takes a kernel to use all the variables that it declares, if its size allows that.
 */
#pragma once

#include "debugger/symbols/expression.h"

enum shared_scope {
    SHARED_IN_KERNEL,
    SHARED_IN_INLINED_FUNCTION,
    SHARED_IN_CALLED_FUNCTION,
    SHARED_IN_FILE,
};

struct shared_variable {
    struct expression location;
    char *symbol; /* The compiler orders variables of one size by this. The list owns it. */
    uint64_t size;
    uint64_t alignment; /* 0 if it or the size is unknown. */
    enum shared_scope scope;
    const struct co_kernel *kernel; /* With SHARED_IN_KERNEL. */

    /* What is found out. */
    unsigned sure_users;
    unsigned possible_users;
    bool has_offset;
    bool is_in_doubt;
    uint64_t offset;
};

struct shared_variables {
    struct shared_variable *items;
    size_t count;
    size_t capacity;
};

/* Rewrites each variable's location, or empties it, and frees the list. */
void shared_variables_place(struct shared_variables *variables, const struct co_object *object);
