/*
 * Proves that waves go round in circles: each comes back to a state that it was in before, and changes no memory on
 * the way. Registers and words that do change, such as a count of tries, are called varying. They are allowed for as
 * long as no branch and no address depends on them. Once that holds for every wave, only a store from outside can make
 * any of them end. A loop that ends by its count or by a clock is therefore never proved, however long it is.
 *
 * A wave may also change memory and change it back, as one does that takes a lock, looks at a flag and releases the
 * lock. That is an excursion, and the other waves stand still while it lasts. Each wave that reads such a word must
 * itself make an excursion with it in its circle, so none is proved only because it never got the lock.
 *
 * While an isa_host names a proof, instructions run one at a time under the proof's lock, and a wave that is proved
 * sleeps after each circle. Use the functions below only while no group runs.
 */
#ifndef VGPU_ISA_SPIN_PROOF_H
#define VGPU_ISA_SPIN_PROOF_H

#include "../isa.h"

#define ISA_KEPT_CALLERS 32

enum isa_wait {
    ISA_WAIT_NONE, /* The wave runs, and may yet end. */
    ISA_WAIT_ENDED,
    ISA_WAIT_GLOBAL, /* It polls global memory. */
    ISA_WAIT_LDS,
    ISA_WAIT_NOTHING, /* Its loop reads nothing that others could change. */
    ISA_WAIT_BARRIER,
    ISA_WAIT_GRID,
};

struct isa_wave_state {
    enum isa_wait wait;
    uint64_t pc; /* Of the load that polls, the loop's branch or the barrier. */
    uint64_t callers[ISA_KEPT_CALLERS];
    uint32_t caller_count;
    uint32_t block[3];
    uint32_t thread[3]; /* The first that is active there. */
    uint32_t active_threads;
    uint32_t threads;
    uint64_t address; /* What that thread polls. */
};

/* The proof fails at a wave that finds no circle in about `effort` instructions. NULL when out of memory. */
struct isa_proof *isa_proof_create(uint32_t effort);
void isa_proof_destroy(struct isa_proof *proof);

bool isa_proof_has_failed(const struct isa_proof *proof);
/* Rises each time that a store or isa_proof_renew() makes every wave start its proof again. */
uint64_t isa_proof_round(const struct isa_proof *proof);
void isa_proof_renew(struct isa_proof *proof);
bool isa_proof_holds_for(const struct isa_proof *proof, const struct isa_group *group);

/* The pages of global memory that waves have read in this round. False if there were too many to list. */
bool isa_proof_pages(const struct isa_proof *proof, const uint64_t **pages, size_t *count);
/* Whether waves keep changing this word of global memory. */
bool isa_proof_varies(const struct isa_proof *proof, uint64_t address);

uint32_t isa_group_wave_count(const struct isa_group *group);
/* `proof` may be NULL. */
void isa_describe_wave(const struct isa_proof *proof, const struct isa_group *group, uint32_t number,
                       struct isa_wave_state *state);

/* The host's `observe_access` must pass each access on to this while it names a proof. */
void isa_proof_note_access(struct isa_proof *proof, const struct isa_access *access);

#endif
