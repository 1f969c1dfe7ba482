#pragma once

#include "ctx/launch/function.h"

struct fatbin;

/* A kernel or variable, known to the host by the address `key`. */
struct symbol {
    _Atomic(_Atomic(struct function *) *) functions; /* by device; made on first use */
    const void *key;
    const char *name;
    bool variable;
    size_t managed_size; /* of a managed variable, whose key is its memory; else 0 */
    struct fatbin *fatbin;
    struct symbol *next;     /* of the same fat binary */
    struct symbol *same_key; /* templates are registered by each unit that uses them; the first one counts */
};
