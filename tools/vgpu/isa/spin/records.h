/* What a proof keeps, for itself and for each wave. proof.h says what is proved. The proof's lock guards all of it. */
#ifndef VGPU_ISA_SPIN_RECORDS_H
#define VGPU_ISA_SPIN_RECORDS_H

#include "../wave.h"
#include "proof.h"

#include <pthread.h>

#define VARYING_SLOTS 16384
#define MAX_PAGES 1024
#define MAX_STORED_WORDS (LANES * 32)
#define MAX_CHANGING_STORES 8
#define MAX_EXCURSION_WORDS 8

/*
 * A set of the places in which a wave has state, as a mask of lanes for each: scalar registers, vector registers, and
 * then rows of scratch. A scalar register has all lanes or none.
 */
#define FIRST_VGPR_PLACE SGPR_COUNT
#define FIRST_SCRATCH_PLACE (FIRST_VGPR_PLACE + VGPR_STORAGE)

/* The search for one wave's circle. It tries one anchor and one set of varying places at a time. */
struct attempt {
    struct attempt *next;
    uint64_t round;
    size_t place_count;

    uint64_t anchor;
    uint32_t sgprs[SGPR_COUNT]; /* This and the next two are the wave's state when it first was at the anchor. */
    uint32_t mode;
    plane *planes;
    uint64_t *assumed;   /* The places that may differ from that. */
    uint64_t *varying;   /* The places that depend on those now. */
    uint64_t *shortfall; /* The fewest places that had to be added to `assumed` at any return to the anchor. */
    uint64_t *spare;
    size_t shortfall_count;
    bool has_varying;
    bool is_refuted; /* A varying value has decided something. */
    unsigned widenings;
    uint32_t steps; /* Since the state was saved. */
    uint32_t budget;

    bool is_proved;
    bool passes_barrier;
    unsigned rank; /* Of `telling`: how well it shows what the wave waits for. */
    struct isa_wave_state telling;
    uint64_t changing_stores[MAX_CHANGING_STORES]; /* The instructions that have changed shared state once. */
    unsigned changing_store_count;

    uint64_t excursion_at_anchor; /* isa_excursion_hash() */
    struct lock_use {
        size_t slot;
        bool has_taken;
    } locks[MAX_EXCURSION_WORDS]; /* The words of excursions that it has used in this circle. */
    unsigned lock_count;
    unsigned rest; /* The turns that it leaves to others. */
};

/* A word that waves share. `group` is NULL in global memory. */
struct word {
    const struct isa_group *group;
    uint64_t address;
};

struct isa_proof {
    pthread_mutex_t lock;
    uint64_t number; /* Tells this proof's attempts from the freed ones of earlier proofs. */
    uint64_t round;
    uint32_t effort;
    atomic_bool has_failed;
    struct attempt *attempts;

    struct varying_slot {
        bool is_used;
        bool is_lock; /* It changes only in excursions, and does not count as varying. */
        struct word word;
    } varying[VARYING_SLOTS];
    size_t varying_count;
    uint64_t pages[MAX_PAGES];
    size_t page_count; /* MAX_PAGES means that there were more. */

    struct excursion {
        struct wave *wave; /* NULL while there is none. */
        struct changed_word {
            struct word word;
            uint32_t before, now;
            uint64_t pc;
        } words[MAX_EXCURSION_WORDS];
        unsigned count;
        uint32_t steps;
        bool skips_next; /* The next change is to stay, since a wave has found a lock taken between excursions. */
        unsigned failures;
    } excursion;

    /* The instruction that runs now. */
    struct wave *wave;
    uint64_t stored_lanes; /* Those whose data varies. */
    uint64_t loaded_lanes;
    struct stored_word {
        struct word word;
        uint32_t before;
        unsigned flags;
        bool varies;
    } stored[MAX_STORED_WORDS];
    size_t stored_count;
};

/* flow.c follows varying values through registers. Call these two before and after an instruction runs. */
void isa_flow_before(struct isa_proof *proof, const struct instruction *instruction);
void isa_flow_after(struct isa_proof *proof, const struct instruction *instruction, uint64_t lanes);

/* words.c follows them through memory, and notices what changes there. */
void isa_words_compare(struct isa_proof *proof, const struct instruction *instruction);
/* Tells the memory within an excursion from that outside, which has 0. */
uint64_t isa_excursion_hash(const struct isa_proof *proof);
/* After each instruction of the wave that is on one. Takes its changes to be lasting if it cannot go on. */
void isa_excursion_step(struct isa_proof *proof);
/* At the end of a circle. False, and a new round, if the wave has only waited for a lock that others take. */
bool isa_excursion_was_fair(struct isa_proof *proof, const struct attempt *attempt);
/* As the wave would read them, but unobserved. False where that would fault. */
bool isa_words_read(const struct wave *wave, uint64_t address, unsigned flags, void *bytes, uint32_t size);

/* describe.c. Keeps the running instruction as the one that shows the wave's wait, unless it has a better one. */
void isa_keep_telling(struct wave *wave, unsigned rank, enum isa_wait wait, uint64_t lanes, uint64_t address);

enum rank {
    RANK_ANY = 1,
    RANK_LOOP, /* Up to RANK_SCALAR_LOAD, the fewer callers the higher. */
    RANK_SCALAR_LOAD = RANK_LOOP + ISA_KEPT_CALLERS + 1,
    RANK_LOAD,
    RANK_POLL,
    RANK_GRID,
};

ISA_INLINE void start_round(struct isa_proof *proof)
{
    proof->round++;
    proof->page_count = 0;
}

ISA_INLINE const struct attempt *proved_attempt(const struct isa_proof *proof, const struct wave *wave)
{
    const struct attempt *attempt = proof && wave->proof_number == proof->number ? wave->attempt : NULL;
    return attempt && attempt->round == proof->round && attempt->is_proved && !proof->has_failed ? attempt : NULL;
}

#endif
