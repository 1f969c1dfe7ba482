#include "checker/device/action.h"

#include "base/observer.h"

/* In bytes of code. Unoptimized code needs about a third of it. */
#define MAX_UPDATE_LENGTH 256

/*
 * An atomic or volatile access to global memory. A streaming one may have GLC set too, but always with SLC. In shared
 * memory only a flat instruction has these bits, and mostly for volatile data, which races like any other.
 */
static bool is_coherent(const struct isa_access *access)
{
    if (access->space == ISA_SPACE_LDS)
        return false;
    return (access->flags & (ISA_ACCESS_GLC | ISA_ACCESS_SLC)) == ISA_ACCESS_GLC ||
           (access->flags & (ISA_ACCESS_AGENT_SCOPE | ISA_ACCESS_SYSTEM_SCOPE));
}

static uint64_t first_address(const struct visit *visit)
{
    return visit->access->addresses[first_lane(visit->access->lanes)];
}

static struct site *site_of(const struct visit *visit)
{
    return &visit->block->kernel->sites->entries[visit->site];
}

static enum purpose probe(const struct visit *visit, enum purpose if_data)
{
    enum isa_load_purpose found = vgpu_probe_load(visit->access);
    enum purpose purpose = found == ISA_LOAD_POLL ? PURPOSE_POLL : found == ISA_LOAD_UPDATE ? PURPOSE_UPDATE : if_data;

    if (visit->site != UNKNOWN_SITE)
        atomic_store_explicit(&site_of(visit)->purpose, purpose, memory_order_relaxed);
    return purpose;
}

static enum action classify_load(const struct visit *visit)
{
    struct wave_state *wave = visit->wave;
    const struct isa_access *access = visit->access;
    enum purpose purpose = atomic_load_explicit(&site_of(visit)->purpose, memory_order_relaxed);

    if (purpose == PURPOSE_UNKNOWN && visit->site != UNKNOWN_SITE)
        purpose = probe(visit, PURPOSE_PROBABLY_DATA);
    if (purpose == PURPOSE_UPDATE)
        return ACTION_PEEK;
    if (purpose == PURPOSE_POLL || is_coherent(access))
        return ACTION_POLL;

    wave->recent_loads[wave->next_load++ % RECENT_ACCESSES] = (struct recent_load){
        .pc = access->location->pc,
        .start = visit->start,
        .end = visit->end,
        .lanes = access->flags & ISA_ACCESS_SCALAR ? 0 : access->lanes,
        .barriers = wave->barriers,
    };
    return ACTION_LOAD;
}

static bool had_atomic(const struct wave_state *wave, uint64_t address)
{
    for (unsigned i = 0; i < RECENT_ACCESSES; i++)
        if (wave->recent_atomics[i] == address + 1)
            return true;
    return false;
}

static enum action classify_atomic(const struct visit *visit)
{
    struct wave_state *wave = visit->wave;
    const struct isa_access *access = visit->access;

    /* Compilers build the atomics that a chip lacks, such as a float's addition, from a load and this loop. */
    if (access->compared && (wave->has_peeked || wave->update_pc == access->location->pc)) {
        wave->update_pc = access->location->pc;
        return ACTION_COUNT;
    }
    wave->update_pc = 0;
    if (access->flags & ISA_ACCESS_NO_CHANGE)
        return ACTION_POLL;
    if (!had_atomic(wave, first_address(visit)))
        wave->recent_atomics[wave->next_atomic++ % RECENT_ACCESSES] = first_address(visit) + 1;
    if (access->compared)
        return ACTION_COMPARE_AND_SWAP;
    return access->flags & ISA_ACCESS_SWAP ? ACTION_SWAP : ACTION_COUNT;
}

void action_classify(struct visit *visit)
{
    struct wave_state *wave = visit->wave;
    const struct isa_access *access = visit->access;

    visit->site = sites_find(visit->block->kernel->sites, access->location->pc);
    if (access->kind == ISA_ACCESS_ATOMIC) {
        visit->action = classify_atomic(visit);
    } else {
        /* A wave that stores where it has just had an atomic gives a lock back, or starts a counter again. */
        if (access->kind == ISA_ACCESS_WRITE)
            visit->action =
                is_coherent(access) || had_atomic(wave, first_address(visit)) ? ACTION_FLAG_STORE : ACTION_STORE;
        else
            visit->action = classify_load(visit);
        wave->update_pc = 0;
    }
    wave->has_peeked = visit->action == ACTION_PEEK;
}

bool action_turns_out_to_poll(struct visit *visit)
{
    if (visit->action != ACTION_LOAD || site_of(visit)->purpose == PURPOSE_DATA ||
        probe(visit, PURPOSE_DATA) == PURPOSE_DATA)
        return false;
    visit->action = ACTION_POLL;
    return true;
}

bool action_updates_what_it_loaded(const struct visit *visit)
{
    const struct isa_access *access = visit->access;

    for (unsigned i = 0; i < RECENT_ACCESSES; i++) {
        const struct recent_load *load = &visit->wave->recent_loads[i];
        if (load->start == visit->start && load->end == visit->end && load->barriers == visit->wave->barriers &&
            access->location->pc - load->pc <= MAX_UPDATE_LENGTH && (load->lanes == access->lanes || !load->lanes))
            return true;
    }
    return false;
}
