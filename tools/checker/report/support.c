#include "checker/report/support.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "checker/report/status.h"

struct map_entry {
    uint64_t hash;
    void *value;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void report_lock(void)
{
    pthread_mutex_lock(&mutex);
}

void report_unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

/* fork() takes locks in the reverse order of their handlers. The priority registers this one first, to be taken last.
 */
__attribute__((constructor(101))) static void hold_lock_across_fork(void)
{
    pthread_atfork(report_lock, report_unlock, report_unlock);
}

void *report_need(void *memory)
{
    if (!memory) {
        dprintf(STDERR_FILENO, "hip-run: out of host memory; the command cannot be watched any further\n");
        status_end_process(EXIT_FAILURE);
    }
    return memory;
}

char *report_format(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return report_need(length < 0 ? NULL : text);
}

uint64_t hash_text(uint64_t hash, const char *text)
{
    size_t length = text ? strlen(text) : 0;
    uint64_t word;

    for (; length >= sizeof(word); length -= sizeof(word), text += sizeof(word)) {
        memcpy(&word, text, sizeof(word));
        hash = hash_number(hash, word);
    }
    for (word = 0; length > 0; length--)
        word = (word << 8) | (unsigned char)*text++;
    return hash_number(hash, word);
}

static int compare_entries(const void *first, const void *second)
{
    const struct map_entry *a = first, *b = second;

    return (a->hash > b->hash) - (a->hash < b->hash);
}

void **hash_map_slot(struct hash_map *map, uint64_t hash)
{
    struct map_entry **found = tfind(&(struct map_entry){.hash = hash}, &map->root, compare_entries);

    if (!found) {
        struct map_entry *entry = report_need(calloc(1, sizeof(*entry)));
        entry->hash = hash;
        found = report_need(tsearch(entry, &map->root, compare_entries));
    }
    return &(*found)->value;
}

/* getenv() will not do: bash replaces it with its own, which knows nothing before main(). */
const char *report_variable(const char *name)
{
    size_t length = strlen(name);

    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=' && (*entry)[length + 1])
            return report_need(strdup(*entry + length + 1));
    return NULL;
}

bool report_append(const char *path, const char *text)
{
    int descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return false;

    size_t left = strlen(text);
    for (ssize_t written; left > 0; text += written, left -= written) {
        written = TEMP_FAILURE_RETRY(write(descriptor, text, left));
        if (written <= 0)
            break;
    }
    close(descriptor);
    return left == 0;
}
