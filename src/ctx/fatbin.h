/*
 * The device code that programs and libraries carry. Registration runs in constructors, so it only notes pointers: a
 * translation unit's bundle is read when one of its kernels or variables is first needed on a device.
 */
#pragma once

#include "ctx/module.h"

struct fatbin;

/* A kernel or variable, known to the host by the address `key`. */
struct symbol {
    _Atomic(_Atomic(struct function *) *) functions; /* by device; made on first use */
    const void *key;
    const char *name;
    bool variable;
    struct fatbin *fatbin;
    struct symbol *next;     /* of the same fat binary */
    struct symbol *same_key; /* templates are registered by each unit that uses them; the first one counts */
};

/* By key. */
extern struct pointer_table fatbin_symbols;

/* NULL for want of memory; the functions below accept that. */
struct fatbin *fatbin_register(const void *wrapper);
void fatbin_add_symbol(struct fatbin *fatbin, const void *key, const char *name, bool variable);
void fatbin_unregister(struct fatbin *fatbin);

/* Unloads all from an idle device. They load again, with fresh variables, when needed. */
void fatbin_unload_device(struct device *device);

hipError_t fatbin_load_function(const void *key, struct device *device, struct function **out);

static inline hipError_t fatbin_function(const void *key, struct device *device, struct function **out)
{
    /* The acquire loads pair with the stores in fatbin_load_function(). */
    const struct symbol *symbol = pointer_table_get(&fatbin_symbols, key);
    _Atomic(struct function *) *functions =
        likely(symbol) ? atomic_load_explicit(&symbol->functions, memory_order_acquire) : NULL;
    *out = likely(functions) ? atomic_load_explicit(&functions[device->ordinal], memory_order_acquire) : NULL;
    if (likely(*out))
        return hipSuccess;
    struct function *loaded = NULL;
    hipError_t error = fatbin_load_function(key, device, &loaded);
    *out = loaded;
    return error;
}

/* `key` is the host's address of a variable or, as programs of 2016 had it, its name. */
hipError_t fatbin_variable(const void *key, struct device *device, void **address, size_t *size);
/* The address of `size` bytes at `offset` in it, which must be inside. */
hipError_t fatbin_variable_range(const void *key, struct device *device, size_t offset, size_t size, void **address);
