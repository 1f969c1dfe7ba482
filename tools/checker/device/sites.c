#include "checker/device/sites.h"

#include <search.h>

#define MAX_PROBES 64

static int compare_functions(const void *first, const void *second)
{
    const struct sites *a = first;
    const struct sites *b = second;

    if (a->descriptor_address != b->descriptor_address)
        return a->descriptor_address < b->descriptor_address ? -1 : 1;
    return ((uintptr_t)a->name > (uintptr_t)b->name) - ((uintptr_t)a->name < (uintptr_t)b->name);
}

struct sites *sites_of(uint64_t descriptor_address, uint64_t entry, const char *name)
{
    static void *functions;
    struct sites key = {.descriptor_address = descriptor_address, .name = name, .entry = entry};
    struct sites **found = tfind(&key, &functions, compare_functions);
    if (found)
        return *found;

    /* Neighbouring instructions have neighbouring entries, so a small kernel touches little of the table. */
    struct sites *sites = new_zeroed(1, sizeof(*sites));
    *sites = key;
    sites->entries = new_sparse(SITE_COUNT * sizeof(*sites->entries));
    tsearch(sites, &functions, compare_functions);
    return sites;
}

unsigned sites_add(struct sites *sites, uint64_t pc)
{
    for (unsigned probe = 0; probe < MAX_PROBES; probe++) {
        unsigned site = ((pc / 4) + (probe * probe)) % SITE_COUNT;
        uint32_t found = atomic_load_explicit(&sites->entries[site].pc, memory_order_relaxed);
        if (site == UNKNOWN_SITE)
            continue;
        if (!found && atomic_compare_exchange_strong(&sites->entries[site].pc, &found, (uint32_t)pc + 1))
            return site;
        if (found == (uint32_t)pc + 1)
            return site;
    }
    return UNKNOWN_SITE;
}

uint64_t sites_pc(const struct sites *sites, unsigned site, uint64_t near)
{
    return site == UNKNOWN_SITE ? 0 : near + (int32_t)(sites->entries[site].pc - 1 - (uint32_t)near);
}
