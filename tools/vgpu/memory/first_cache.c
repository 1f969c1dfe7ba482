#include "memory/first_cache.h"

#include <string.h>

static size_t place_of(const uint8_t *host)
{
    return (uintptr_t)host / LINE_BYTES % FIRST_CACHE_LINES;
}

void first_cache_invalidate(struct first_cache *cache)
{
    memset((void *)cache->homes, 0, sizeof(cache->homes));
}

void first_cache_drop(struct first_cache *cache, const uint8_t *host)
{
    if (cache->homes[place_of(host)] == host - ((uintptr_t)host % LINE_BYTES))
        cache->homes[place_of(host)] = NULL;
}

const uint8_t *first_cache_read(struct first_cache *cache, const uint8_t *host, const uint8_t *fresh)
{
    size_t offset = (uintptr_t)host % LINE_BYTES;
    size_t place = place_of(host);

    if (cache->homes[place] != host - offset) {
        cache->homes[place] = host - offset;
        memcpy(cache->lines[place], fresh - offset, LINE_BYTES);
    }
    return cache->lines[place] + offset;
}
