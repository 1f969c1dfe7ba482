#include "ctx/lifecycle/visible.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/log.h"

#define SEPARATORS ", \t\r\n"
#define UUID_PREFIX "GPU-"

/* The index of the GPU that `entry` names. Otherwise `gpu_count`, and `*problem` says why. */
static unsigned find_gpu(const char *entry, size_t length, const char *const *uuids, unsigned gpu_count,
                         const char **problem)
{
    if (strspn(entry, "0123456789") == length) {
        unsigned long index = strtoul(entry, NULL, 10);
        *problem = "is past the last GPU";
        return index < gpu_count ? (unsigned)index : gpu_count;
    }
    if (length <= strlen(UUID_PREFIX) || strncasecmp(entry, UUID_PREFIX, strlen(UUID_PREFIX)) != 0) {
        *problem = "is neither an index nor a UUID (" UUID_PREFIX "...)";
        return gpu_count;
    }

    unsigned found = gpu_count;
    *problem = "is the UUID of no GPU";
    for (unsigned i = 0; i < gpu_count; i++) {
        if (strncasecmp(uuids[i], entry, length) != 0)
            continue;
        if (found != gpu_count) {
            *problem = "begins the UUID of several GPUs";
            return gpu_count;
        }
        found = i;
    }
    return found;
}

unsigned visible_devices(const char *variable, const char *list, const char *const *uuids, unsigned gpu_count,
                         unsigned *order)
{
    unsigned count = 0;
    if (!list) {
        for (; count < gpu_count; count++)
            order[count] = count;
        return count;
    }

    for (const char *entry = list + strspn(list, SEPARATORS); *entry;) {
        size_t length = strcspn(entry, SEPARATORS);
        const char *problem = NULL;
        unsigned gpu = find_gpu(entry, length, uuids, gpu_count, &problem);
        if (gpu == gpu_count) {
            if (length != 2 || strncmp(entry, "-1", length) != 0)
                log_always("%s=\"%s\": \"%.*s\" %s, so the list ends there", variable, list, (int)length, entry,
                           problem);
            break;
        }
        unsigned position = 0;
        while (position < count && order[position] != gpu)
            position++;
        if (position == count)
            order[count++] = gpu;
        else
            log_always("%s=\"%s\": \"%.*s\" names a GPU a second time, and is skipped", variable, list, (int)length,
                       entry);
        entry += length + strspn(entry + length, SEPARATORS);
    }
    return count;
}
