#include "checker/device/action.h"

#include "base/observer.h"
#include "checker/device/spelling.h"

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

unsigned action_spelling(const struct visit *visit)
{
    return spelling_of(visit->block->kernel->sites, visit->site, visit->access->location->pc);
}

/*
 * Programs use volatile for flags, which they only test, and may then load at any time. One that computes with the
 * value or passes it on uses it as data. A flag may also be handed to the rest of the block, in shared memory.
 */
static enum purpose purpose_of_poll(const struct visit *visit)
{
    unsigned spelling = visit_is_shared(visit) ? 0 : action_spelling(visit);

    if (spelling & SPELLING_BLOCK_SCOPE)
        return PURPOSE_CHECKED_POLL;
    if (!(spelling & SPELLING_PLAIN) || !is_coherent(visit->access))
        return PURPOSE_POLL;

    enum isa_load_purpose found = vgpu_probe_load(visit->access, ISA_PROBE_FLOW);
    return found == ISA_LOAD_FOR_GLOBAL || (found == ISA_LOAD_FOR_LDS && !visit_is_uniform(visit))
               ? PURPOSE_CHECKED_POLL
               : PURPOSE_POLL;
}

/* Only a flat instruction shows that shared memory is volatile. */
static bool tests_shared_flag(const struct visit *visit)
{
    return visit_is_shared(visit) && (visit->access->flags & ISA_ACCESS_GLC) && visit_is_uniform(visit) &&
           vgpu_probe_load(visit->access, ISA_PROBE_FLOW) == ISA_LOAD_TESTED;
}

/* The source is asked only at the second look, since most loads never need one. */
static enum purpose probe(const struct visit *visit, enum purpose if_data)
{
    enum isa_load_purpose found = vgpu_probe_load(visit->access, ISA_PROBE_LOOP);
    enum purpose purpose = if_data;

    if (found == ISA_LOAD_UPDATE)
        purpose = PURPOSE_UPDATE;
    else if (found == ISA_LOAD_POLL || is_coherent(visit->access) || tests_shared_flag(visit) ||
             (if_data == PURPOSE_DATA && (action_spelling(visit) & SPELLING_ATOMIC)))
        purpose = purpose_of_poll(visit);
    if (visit->site != UNKNOWN_SITE)
        atomic_store_explicit(&site_of(visit)->purpose, purpose, memory_order_relaxed);
    return purpose;
}

static enum action classify_load(struct visit *visit)
{
    const struct isa_access *access = visit->access;
    enum purpose purpose = atomic_load_explicit(&site_of(visit)->purpose, memory_order_relaxed);

    if (purpose == PURPOSE_UNKNOWN && visit->site != UNKNOWN_SITE)
        purpose = probe(visit, PURPOSE_PROBABLY_DATA);
    if (purpose == PURPOSE_UPDATE)
        return ACTION_PEEK;
    visit->is_checked_poll = purpose == PURPOSE_CHECKED_POLL;
    if (!visit->is_checked_poll && (purpose == PURPOSE_POLL || is_coherent(access)))
        return ACTION_POLL;

    action_note_load(visit->wave, access, visit->start, visit->end);
    return visit->is_checked_poll ? ACTION_POLL : ACTION_LOAD;
}

static bool had_atomic(const struct wave_state *wave, uint64_t address)
{
    for (unsigned i = 0; i < RECENT_ACCESSES; i++)
        if (wave->recent_atomics[i] == address + 1)
            return true;
    return false;
}

/* A wave that stores where it has just had an atomic gives a lock back, or starts a counter again. */
static enum action classify_store(const struct visit *visit)
{
    bool is_atomic = is_coherent(visit->access) && !(action_spelling(visit) & SPELLING_PLAIN);

    return is_atomic || had_atomic(visit->wave, first_address(visit)) ? ACTION_FLAG_STORE : ACTION_STORE;
}

static enum action classify_atomic(struct visit *visit)
{
    struct wave_state *wave = visit->wave;
    const struct isa_access *access = visit->access;

    visit->is_checked_poll = !visit_is_shared(visit) && (action_spelling(visit) & SPELLING_BLOCK_SCOPE);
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
        visit->action = access->kind == ISA_ACCESS_WRITE ? classify_store(visit) : classify_load(visit);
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
