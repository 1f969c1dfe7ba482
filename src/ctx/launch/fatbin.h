/*
 * The device code that programs and libraries carry. Registration runs in constructors, so it only notes pointers: a
 * translation unit's bundle or kpack archive is read when one of its kernels or variables is first needed on a device.
 */
#pragma once

#include "ctx/launch/module.h"
#include "ctx/launch/symbol.h"

/* Every registered struct symbol, by its key. */
extern struct pointer_table fatbin_symbols;

/* Notes a fat binary. It gives NULL for want of memory, which the functions below accept. */
struct fatbin *fatbin_register(const void *wrapper);
void fatbin_add_symbol(struct fatbin *fatbin, const void *key, const char *name, bool variable, size_t managed_size);
/* Gives the memory of a managed variable, which starts as a copy of `initial`. The runtime has started. */
void *fatbin_add_managed(struct fatbin *fatbin, const char *name, const void *initial, size_t size);
void fatbin_unregister(struct fatbin *fatbin);

/* Unloads all fat binaries from an idle device. They load again, with fresh variables, when needed. */
void fatbin_unload_device(struct device *device);

hipError_t fatbin_load_function(const void *key, struct device *device, struct function **out);

/* A kernel's entry in the device's cache. A compiler lays the keys of a translation unit out 8 bytes apart. */
static inline _Atomic(struct function *) *fatbin_cache_entry(const void *key, struct device *device)
{
    return &device->kernel_cache[(uintptr_t)key / 8 % KERNEL_CACHE_SIZE];
}

/* The function of the kernel whose address on the host is `key`. */
static ALWAYS_INLINE hipError_t fatbin_function(const void *key, struct device *device, struct function **out)
{
    /* Pairs with the store in fatbin_load_function(). */
    *out = atomic_load_explicit(fatbin_cache_entry(key, device), memory_order_acquire);
    if (likely(*out && atomic_load_explicit(&(*out)->key, memory_order_relaxed) == key))
        return hipSuccess;
    struct function *loaded = NULL;
    hipError_t error = fatbin_load_function(key, device, &loaded);
    *out = loaded;
    return error;
}

/* `key` is the host's address of a variable or, as programs of 2016 had it, its name. */
hipError_t fatbin_variable(const void *key, struct device *device, void **address, size_t *size);
/* The address of `size` bytes at `offset` in a variable. It fails unless they are all inside. */
hipError_t fatbin_variable_range(const void *key, struct device *device, size_t offset, size_t size, void **address);
