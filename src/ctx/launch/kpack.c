#include "ctx/launch/kpack.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codeobj/error.h"
#include "codeobj/kpack_search.h"

/* Guards the cache. Taken inside a fat binary's lock. */
static struct lock cache_lock;
static struct co_kpack_cache cache;

/*
 * Reads a reference, whose paths start from the binary that holds it. The kernel's list of mappings names that file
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

hipError_t kpack_read(const void *reference_address, uint32_t unit, const struct device *device, const char *origin,
                      void **code_object)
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
