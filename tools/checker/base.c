#include "checker/base.h"

#include <dlfcn.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LEAST_MAPPED_BYTES ((size_t)64 << 20)

pthread_mutex_t checker_mutex = PTHREAD_MUTEX_INITIALIZER;

typedef char *demangle_function(const char *name, char *buffer, size_t *length, int *status);
static demangle_function *_Atomic demangler;

static void *or_exit(void *memory)
{
    if (!memory) {
        dprintf(STDERR_FILENO, "hip-check: out of host memory; the check cannot go on\n");
        _exit(EXIT_FAILURE);
    }
    return memory;
}

void *new_zeroed(size_t count, size_t size)
{
    return or_exit(calloc(count ? count : 1, size));
}

void *new_sparse(size_t size)
{
    if (size < LEAST_MAPPED_BYTES)
        return new_zeroed(size, 1);
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return or_exit(memory == MAP_FAILED ? NULL : memory);
}

void free_sparse(void *memory, size_t size)
{
    if (size < LEAST_MAPPED_BYTES)
        free(memory);
    else if (memory)
        syscall(SYS_munmap, memory, size); /* The virtual GPU's munmap() takes a lock that must come before ours. */
}

void *with_room(void *array, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return array;
    *capacity = larger(8, 2 * count);
    return or_exit(reallocarray(array, *capacity, size));
}

static int compare_text(const void *first, const void *second)
{
    return strcmp(first, second);
}

const char *intern(const char *text)
{
    static void *strings;
    const char **found = tfind(text, &strings, compare_text);

    if (!found)
        found = or_exit(tsearch(or_exit(strdup(text)), &strings, compare_text));
    return *found;
}

/* RTLD_NEXT does not see a runtime that came in with a plug-in, under RTLD_LOCAL. */
static void *definition_in_loaded_runtime(const char *name)
{
    static const char *const sonames[] = {
        "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libhip.so.1", "libhsa-runtime64.so.1",
    };

    for (size_t i = 0; i < sizeof(sonames) / sizeof(*sonames); i++) {
        /* The handle is kept, so that the definition stays loaded. */
        void *library = dlopen(sonames[i], RTLD_LAZY | RTLD_NOLOAD);
        void *definition = library ? dlsym(library, name) : NULL;
        if (definition)
            return definition;
    }
    return NULL;
}

/*
 * ROCr brings a C++ runtime. Linking to one would load the system's first, which may be too old for the program's ROCm.
 * A report cannot look for it, since the program may hold the loader's lock while it waits for a kernel.
 */
static void find_demangler(void)
{
    void *library = demangler ? NULL : dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        demangler = (demangle_function *)dlsym(library, "__cxa_demangle");
}

char *demangle(const char *name)
{
    demangle_function *function = demangler;
    return function && strncmp(name, "_Z", 2) == 0 ? function(name, NULL, NULL, NULL) : NULL;
}

void *next_definition(void **cache, const char *name)
{
    void *definition = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (definition)
        return definition;

    find_demangler();
    definition = dlsym(RTLD_NEXT, name);
    if (!definition)
        definition = definition_in_loaded_runtime(name);
    __atomic_store_n(cache, definition, __ATOMIC_RELAXED);
    return definition;
}
