#include "checker/device/sites.h"

#define MAX_PROBES 64

struct sites *sites_create(uint64_t entry)
{
    struct sites *sites = new_zeroed(1, sizeof(*sites));

    sites->references = 1;
    sites->entry = entry;
    /* Neighbouring instructions have neighbouring entries, so a small kernel touches little of the table. */
    sites->entries = new_sparse(SITE_COUNT * sizeof(*sites->entries));
    return sites;
}

void sites_release(struct sites *sites)
{
    if (!sites || --sites->references > 0)
        return;
    free_sparse(sites->entries, SITE_COUNT * sizeof(*sites->entries));
    free(sites);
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
