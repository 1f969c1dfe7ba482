#include "ctx/launch/fatbin.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "codeobj/error.h"
#include "codeobj/kpack_search.h"
#include "ctx/core/runtime.h"
#include "ctx/memory/managed.h"
#include "ctx/memory/memory.h"
#include "ctx/stream/wait.h"

enum {
    WRAPPER_MAGIC = 0x48495046,
    KPACK_MAGIC = 0x4b504948,
    MAX_NAME = 1024
};

/* What the compiler passes to __hipRegisterFatBinary(). */
struct wrapper {
    uint32_t magic;
    uint32_t version;
    const void *code; /* a bundle, or with KPACK_MAGIC a reference to archives */
    uint32_t unit;    /* with KPACK_MAGIC: the index of this translation unit in them */
};

/* A fat binary on one device. */
struct loaded {
    struct module *module;
    void *code_object; /* if it came from a kpack archive; the module points into it */
};

struct fatbin {
    struct list link;
    const struct wrapper *wrapper;
    struct symbol *symbols;
    struct lock lock;      /* held while it loads; guards `loaded` and its symbols' `functions` */
    struct loaded *loaded; /* by device; made on first use */
};

struct pointer_table fatbin_symbols;

/* Guards the list, each one's list of symbols, and changes to fatbin_symbols. Taken before a fat binary's own. */
static struct lock registry_lock;
static struct list fatbins = LIST_INITIALIZER(fatbins);

struct fatbin *fatbin_register(const void *wrapper)
{
    struct fatbin *fatbin = calloc(1, sizeof(*fatbin));
    if (!fatbin)
        return NULL;
    fatbin->wrapper = wrapper;
    lock_acquire(&registry_lock);
    list_append(&fatbins, &fatbin->link);
    lock_release(&registry_lock);
    return fatbin;
}

static bool link_symbol(struct symbol *symbol)
{
    struct symbol *first = pointer_table_get(&fatbin_symbols, symbol->key);
    if (!first)
        return pointer_table_set(&fatbin_symbols, symbol->key, symbol);
    symbol->same_key = first->same_key;
    first->same_key = symbol;
    return true;
}

static void unlink_symbol(struct symbol *symbol)
{
    struct symbol *other = pointer_table_get(&fatbin_symbols, symbol->key);
    if (other == symbol) {
        pointer_table_set(&fatbin_symbols, symbol->key, symbol->same_key);
        return;
    }
    while (other->same_key != symbol)
        other = other->same_key;
    other->same_key = symbol->same_key;
}

void fatbin_add_symbol(struct fatbin *fatbin, const void *key, const char *name, bool variable, size_t managed_size)
{
    if (!key || !name)
        return;
    struct symbol *symbol = fatbin ? malloc(sizeof(*symbol)) : NULL;
    bool linked = false;
    if (symbol) {
        lock_acquire(&registry_lock);
        *symbol = (struct symbol){.key = key,
                                  .name = name,
                                  .variable = variable,
                                  .managed_size = managed_size,
                                  .fatbin = fatbin,
                                  .next = fatbin->symbols};
        linked = link_symbol(symbol);
        if (linked)
            fatbin->symbols = symbol;
        lock_release(&registry_lock);
    }
    if (!linked) {
        error_log("out of host memory while registering %s, which will not be found", name);
        free(symbol);
    }
}

void *fatbin_add_managed(struct fatbin *fatbin, const char *name, const void *initial, size_t size)
{
    void *memory = NULL;
    if (managed_allocate(&devices[0], ALLOCATION_MANAGED_VARIABLE, size, 0, &memory) != hipSuccess)
        return (void *)initial;
    fatbin_add_symbol(fatbin, memory, name, true, size);
    return memcpy(memory, initial, size);
}

static void forget_functions(struct fatbin *fatbin, struct device *device)
{
    for (struct symbol *symbol = fatbin->symbols; symbol; symbol = symbol->next) {
        struct function *function =
            symbol->functions ? atomic_exchange(&symbol->functions[device->ordinal], NULL) : NULL;
        if (function)
            atomic_compare_exchange_strong(fatbin_cache_entry(symbol->key, device), &function, NULL);
    }
}

static struct module *module_on(const struct fatbin *fatbin, const struct device *device)
{
    return fatbin->loaded ? fatbin->loaded[device->ordinal].module : NULL;
}

static void unload(struct fatbin *fatbin, struct device *device)
{
    lock_acquire(&fatbin->lock);
    if (module_on(fatbin, device)) {
        struct loaded loaded = fatbin->loaded[device->ordinal];
        forget_functions(fatbin, device);
        fatbin->loaded[device->ordinal] = (struct loaded){0};
        module_destroy(loaded.module);
        free(loaded.code_object);
    }
    lock_release(&fatbin->lock);
}

void fatbin_unregister(struct fatbin *fatbin)
{
    /*
     * A forked child may have been copied with these locks held, and has nothing of its own to unload. At exit, later
     * destructors and other threads may still use the kernels and variables.
     */
    if (!fatbin || runtime_forked || runtime_exiting)
        return;
    lock_acquire(&registry_lock);
    list_remove(&fatbin->link);
    for (struct symbol *symbol = fatbin->symbols; symbol; symbol = symbol->next)
        unlink_symbol(symbol);
    lock_release(&registry_lock);

    /* Code that may still be running stays loaded. */
    bool unused = true;
    for (int i = 0; fatbin->loaded && i < device_count; i++) {
        forget_functions(fatbin, &devices[i]);
        if (module_on(fatbin, &devices[i]) && device_drain(&devices[i]))
            unload(fatbin, &devices[i]);
        unused &= !module_on(fatbin, &devices[i]);
    }
    while (fatbin->symbols) {
        struct symbol *symbol = fatbin->symbols;
        fatbin->symbols = symbol->next;
        if (symbol->managed_size && unused)
            memory_free_unused((void *)symbol->key);
        free((void *)symbol->functions);
        free(symbol);
    }
    free(fatbin->loaded);
    free(fatbin);
}

void fatbin_unload_device(struct device *device)
{
    lock_acquire(&registry_lock);
    list_for_each_item(struct fatbin, fatbin, &fatbins, link)
        unload(fatbin, device);
    lock_release(&registry_lock);
}

/* Guards the cache of kpack archives. Taken inside a fat binary's lock. */
static struct lock cache_lock;
static struct co_kpack_cache cache;

/*
 * Reads a kpack reference, whose paths start from its own binary. The kernel's list of mappings names that file
 * whatever links it was opened through and wherever the working directory has gone since, which dladdr() does not.
 */
static enum co_status read_reference(const void *address, struct co_kpack_reference *reference, struct co_error *error)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps) {
        int cause = errno;
        co_error_set(error, "its kpack archives cannot be found without /proc/self/maps: %s", strerror(cause));
        return cause == ENOENT || cause == EACCES ? CO_NO_TARGET : CO_NO_MEMORY;
    }

    char *line = NULL;
    size_t capacity = 0;
    size_t readable = 0;
    errno = 0;
    while (!readable && getline(&line, &capacity, maps) > 0) {
        char *rest = NULL;
        uintptr_t start = strtoull(line, &rest, 16);
        uintptr_t end = strtoull(rest + 1, &rest, 16);
        if (start <= (uintptr_t)address && (uintptr_t)address < end && rest[1] == 'r')
            readable = end - (uintptr_t)address;
    }

    enum co_status status = CO_OK;
    if (readable) {
        const char *binary = strchrnul(line, '/');
        status = co_kpack_reference_read(address, readable, binary, reference, error);
    } else {
        status = errno == ENOMEM ? co_no_memory(error)
                                 : co_damaged(error, "its reference to kpack archives points to no memory");
    }
    free(line);
    (void)fclose(maps);
    return status;
}

/* Reads a unit's code object into memory that the caller frees. `reference_address` stands in place of a bundle. */
static hipError_t kpack_read(const void *reference_address, uint32_t unit, const struct device *device,
                             const char *origin, void **code_object)
{
    static const hipError_t errors[] = {
        [CO_NO_MEMORY] = hipErrorOutOfMemory,
        [CO_DAMAGED] = hipErrorInvalidImage,
        [CO_NO_TARGET] = hipErrorNoBinaryForGpu,
    };
    struct co_kpack_reference reference = {0};
    struct co_kpack_found found;
    struct co_error cause;

    enum co_status status = read_reference(reference_address, &reference, &cause);
    if (status == CO_OK) {
        char name[PATH_MAX + 16];
        (void)snprintf(name, sizeof(name), "%s#%" PRIu32, reference.name, unit);
        lock_acquire(&cache_lock);
        status = co_kpack_search(&cache, &reference, name, device->agent->info.isa, &found, &cause);
        lock_release(&cache_lock);
    }
    co_kpack_reference_release(&reference);

    if (status != CO_OK)
        return error_report(errors[status], "cannot load %s on device %d: %s", origin, device->ordinal, cause.text);
    if (cause.text[0])
        error_log("%s comes from another kpack archive, since these are unusable: %s", origin, cause.text);
    *code_object = found.image.owned;
    return hipSuccess;
}

/* The caller holds the fat binary's lock. `origin` names the file that it is in. */
static hipError_t load(struct fatbin *fatbin, struct device *device, const char *origin, struct module **out)
{
    const struct wrapper *wrapper = fatbin->wrapper;
    if (!wrapper || (wrapper->magic != WRAPPER_MAGIC && wrapper->magic != KPACK_MAGIC) || wrapper->version != 1 ||
        !wrapper->code)
        return error_report(hipErrorInvalidImage, "cannot load %s: what was registered is not a fat binary", origin);
    if (!fatbin->loaded)
        fatbin->loaded = calloc((size_t)device_count, sizeof(*fatbin->loaded));
    if (!fatbin->loaded)
        return hipErrorOutOfMemory;

    void *code_object = NULL;
    hipError_t error = hipSuccess;
    if (wrapper->magic == KPACK_MAGIC)
        error = kpack_read(wrapper->code, wrapper->unit, device, origin, &code_object);
    if (error == hipSuccess)
        error = module_load_registered(device, code_object ? code_object : wrapper->code, fatbin->symbols, origin, out);
    if (error == hipSuccess)
        fatbin->loaded[device->ordinal] = (struct loaded){*out, code_object};
    else
        free(code_object);
    return error;
}

/* Gives the fat binary's module on the device, loaded if need be. It leaves the lock held, even if it fails. */
static hipError_t lock_and_load(struct fatbin *fatbin, struct device *device, struct module **out)
{
    lock_acquire(&fatbin->lock);
    *out = module_on(fatbin, device);
    if (*out)
        return hipSuccess;

    /* dladdr() takes the loader's lock, which a constructor that waits for ours may hold. */
    lock_release(&fatbin->lock);
    Dl_info file = {0};
    char origin[512];
    dladdr(fatbin->wrapper, &file);
    snprintf(origin, sizeof(origin), "the GPU code of %s", file.dli_fname ? file.dli_fname : "the program");
    lock_acquire(&fatbin->lock);
    *out = module_on(fatbin, device);
    return *out ? hipSuccess : load(fatbin, device, origin, out);
}

static hipError_t load_function(struct symbol *symbol, struct device *device, struct function **out)
{
    struct module *module = NULL;
    hipError_t error = lock_and_load(symbol->fatbin, device, &module);
    if (error == hipSuccess && !symbol->functions)
        symbol->functions = calloc((size_t)device_count, sizeof(*symbol->functions));
    if (error == hipSuccess)
        error = symbol->functions ? module_function(module, symbol->name, out) : hipErrorOutOfMemory;
    if (error == hipSuccess)
        symbol->functions[device->ordinal] = *out;
    lock_release(&symbol->fatbin->lock);

    if (error == hipErrorNotFound)
        return error_report(hipErrorInvalidDeviceFunction, "the code for %s has no kernel %s",
                            device->agent->info.processor, symbol->name);
    return error;
}

NEVER_INLINE hipError_t fatbin_load_function(const void *key, struct device *device, struct function **out)
{
    struct symbol *symbol = pointer_table_get(&fatbin_symbols, key);
    /* HIP 7 launches a library's kernel by its handle. */
    *out = symbol ? NULL : handle_find(&function_table, key);
    if (*out && (*out)->device == device)
        return hipSuccess;
    if (!symbol || symbol->variable)
        return error_report(hipErrorInvalidDeviceFunction, "%p is not the address of a __global__ function", key);

    /* These loads pair with the stores in load_function(). */
    _Atomic(struct function *) *functions = symbol->functions;
    *out = functions ? functions[device->ordinal] : NULL;
    hipError_t error = *out ? hipSuccess : load_function(symbol, device, out);
    if (error != hipSuccess)
        return error;

    const void *first_key = NULL;
    if (atomic_compare_exchange_strong(&(*out)->key, &first_key, key) || first_key == key)
        atomic_store_explicit(fatbin_cache_entry(key, device), *out, memory_order_release);
    return hipSuccess;
}

/*
 * Reads a string at an address that may not be mapped. It goes through a pipe, so that a bad address fails a write()
 * and does not crash.
 */
static bool read_string(const char *from, char *to, size_t size)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    size_t length = 0;
    while (length < size && write(ends[1], from + length, 1) == 1 && read(ends[0], to + length, 1) == 1 && to[length])
        length++;
    close(ends[0]);
    close(ends[1]);
    return length > 0 && length < size && to[length] == '\0';
}

static struct symbol *find_variable_by_name(const char *maybe_name)
{
    char name[MAX_NAME];
    char static_name[MAX_NAME + 16];
    memset(name, '?', sizeof(name));
    if (!read_string(maybe_name, name, sizeof(name)))
        return NULL;
    /* A static variable's name is mangled, and may have a suffix from ".". */
    size_t static_length = (size_t)snprintf(static_name, sizeof(static_name), "_ZL%zu%s", strlen(name), name);

    struct symbol *found = NULL;
    lock_acquire(&registry_lock);
    list_for_each_item(const struct fatbin, fatbin, &fatbins, link) {
        for (struct symbol *symbol = fatbin->symbols; symbol && !found; symbol = symbol->next)
            if (symbol->variable &&
                (strcmp(symbol->name, name) == 0 || strncmp(symbol->name, static_name, static_length) == 0))
                found = symbol;
    }
    lock_release(&registry_lock);
    return found;
}

hipError_t fatbin_variable(const void *key, struct device *device, void **address, size_t *size)
{
    struct symbol *symbol = pointer_table_get(&fatbin_symbols, key);
    if (!symbol && key)
        symbol = find_variable_by_name(key);
    if (!symbol || !symbol->variable)
        return error_report(hipErrorInvalidSymbol, "%p is neither the address nor the name of a device variable", key);
    if (symbol->managed_size) {
        *address = (void *)symbol->key;
        *size = symbol->managed_size;
        return hipSuccess;
    }

    struct module *module = NULL;
    hipError_t error = lock_and_load(symbol->fatbin, device, &module);
    if (error == hipSuccess)
        error = module_variable(module, symbol->name, address, size);
    lock_release(&symbol->fatbin->lock);
    if (error == hipErrorNotFound)
        return error_report(hipErrorInvalidSymbol, "the code for %s has no variable %s", device->agent->info.processor,
                            symbol->name);
    return error;
}

hipError_t fatbin_variable_range(const void *key, struct device *device, size_t offset, size_t size, void **address)
{
    size_t whole = 0;
    hipError_t error = fatbin_variable(key, device, address, &whole);
    if (error != hipSuccess)
        return error;
    if (offset > whole || size > whole - offset)
        return error_report(hipErrorInvalidValue, "%zu bytes at offset %zu do not fit a variable of %zu", size, offset,
                            whole);
    *address = (char *)*address + offset;
    return hipSuccess;
}
