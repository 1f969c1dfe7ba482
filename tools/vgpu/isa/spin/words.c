/* The words of memory that waves use during a proof: which of them vary, and which an instruction has changed. */
#include "records.h"

#define WORD_BYTES 4
/* After this many changes that were never undone, a proof looks for no more excursions. */
#define MOST_FAILED_EXCURSIONS 32
#define TURNS_OF_REST 32

bool isa_words_read(const struct wave *wave, uint64_t address, unsigned flags, void *bytes, uint32_t size)
{
    const struct isa_host *host = wave->executor->host;
    struct isa_mapping mapping;

    /* The cache model gives at most one line at a time. */
    for (uint32_t done = 0; host->resolve && done < size; done += WORD_BYTES) {
        const void *word = host->resolve(host->context, address + done, WORD_BYTES, ISA_ACCESS_READ, flags);
        if (!word)
            return false;
        memcpy((uint8_t *)bytes + done, word, WORD_BYTES);
    }
    if (host->resolve)
        return true;
    if (!host->translate(host->context, address, ISA_ACCESS_READ, &mapping) ||
        size > mapping.size - (address - mapping.base))
        return false;
    memcpy(bytes, (const uint8_t *)mapping.host + (address - mapping.base), size);
    return true;
}

static uint32_t read_word(const struct wave *wave, struct word word, unsigned flags)
{
    uint32_t value = 0;

    if (!word.group)
        isa_words_read(wave, word.address, flags, &value, sizeof(value));
    else if (word.address < word.group->lds_bytes)
        memcpy(&value, word.group->lds + word.address, sizeof(value));
    return value;
}

/* The word's slot, or the free one that it would get. The table is never more than half full. */
static size_t slot_of(const struct isa_proof *proof, struct word word)
{
    size_t slot = ((word.address + (uintptr_t)word.group) * 0x9e3779b97f4a7c15 >> 32) % VARYING_SLOTS;

    while (proof->varying[slot].is_used &&
           (proof->varying[slot].word.group != word.group || proof->varying[slot].word.address != word.address))
        slot = (slot + 1) % VARYING_SLOTS;
    return slot;
}

static bool varies(const struct isa_proof *proof, struct word word)
{
    const struct varying_slot *slot = proof->varying_count > 0 ? &proof->varying[slot_of(proof, word)] : NULL;

    return slot && slot->is_used && !slot->is_lock;
}

bool isa_proof_varies(const struct isa_proof *proof, uint64_t address)
{
    return proof->varying[slot_of(proof, (struct word){NULL, address & -(uint64_t)WORD_BYTES})].is_used;
}

static void add_word(struct isa_proof *proof, struct word word, bool is_lock)
{
    struct varying_slot *slot = &proof->varying[slot_of(proof, word)];

    if (proof->varying_count == VARYING_SLOTS / 2) {
        proof->has_failed = true;
        return;
    }
    proof->varying_count += !slot->is_used;
    *slot = (struct varying_slot){true, is_lock, word};
}

static void note_lock(struct isa_proof *proof, struct word word, bool has_taken)
{
    struct attempt *attempt = proof->wave->attempt;
    size_t slot = slot_of(proof, word);
    unsigned i = 0;

    while (i < attempt->lock_count && attempt->locks[i].slot != slot)
        i++;
    proof->has_failed |= i == MAX_EXCURSION_WORDS && proof->varying[slot].is_lock;
    if (!proof->varying[slot].is_lock || i == MAX_EXCURSION_WORDS)
        return;
    if (i == attempt->lock_count)
        attempt->locks[attempt->lock_count++] = (struct lock_use){slot, false};
    attempt->locks[i].has_taken |= has_taken;
}

static void add_page(struct isa_proof *proof, uint64_t address)
{
    uint64_t page = address & -(uint64_t)ISA_PAGE_SIZE;

    for (size_t i = proof->page_count; i > 0; i--) {
        if (proof->pages[i - 1] == page)
            return;
    }
    if (proof->page_count < MAX_PAGES)
        proof->pages[proof->page_count++] = page;
}

bool isa_proof_pages(const struct isa_proof *proof, const uint64_t **pages, size_t *count)
{
    *pages = proof->pages;
    *count = proof->page_count;
    return proof->page_count < MAX_PAGES;
}

/* Scratch is the wave's own, and is followed like its registers. An access never leaves one word of it. */
static void note_scratch(struct isa_proof *proof, const struct isa_access *access)
{
    const struct wave *wave = proof->wave;
    struct attempt *attempt = wave->attempt;

    for (uint64_t lanes = attempt->has_varying ? access->lanes : 0; lanes;) {
        unsigned lane = take_lane(&lanes);
        uint64_t word = (access->addresses[lane] - wave->scratch_base) / WORD_BYTES;
        uint64_t row = word / wave->lane_count;
        if (row >= attempt->place_count - FIRST_SCRATCH_PLACE || word % wave->lane_count != lane) {
            attempt->is_refuted = true;
            return;
        }
        uint64_t *place = &attempt->varying[FIRST_SCRATCH_PLACE + row];
        if (access->kind != ISA_ACCESS_WRITE)
            proof->loaded_lanes |= *place & 1ULL << lane;
        if (access->kind == ISA_ACCESS_WRITE && access->size == WORD_BYTES)
            *place &= ~(1ULL << lane);
        *place |= proof->stored_lanes & 1ULL << lane;
    }
}

static void note_word(struct isa_proof *proof, const struct isa_access *access, unsigned lane, struct word word)
{
    bool is_varying = varies(proof, word);

    /* Some loads hand a word to another lane than the one that gave its address. */
    if (access->kind != ISA_ACCESS_WRITE && is_varying)
        proof->loaded_lanes |= access->lanes | active_lanes(proof->wave);
    if (access->kind != ISA_ACCESS_WRITE && proof->varying_count > 0)
        note_lock(proof, word, false);
    if (access->kind != ISA_ACCESS_WRITE && !word.group)
        add_page(proof, word.address);
    if (access->kind == ISA_ACCESS_READ || is_varying)
        return;
    if (proof->stored_count == MAX_STORED_WORDS) {
        proof->has_failed = true;
        return;
    }
    /* An atomic acts on the same copy of the word as a load that passes the nearest cache. */
    unsigned flags = access->flags | (access->kind == ISA_ACCESS_ATOMIC ? ISA_ACCESS_GLC : 0);
    proof->stored[proof->stored_count++] =
        (struct stored_word){word, read_word(proof->wave, word, flags), flags, bit(proof->stored_lanes, lane)};
}

static enum rank rank_of(const struct isa_access *access, const struct wave *wave)
{
    const unsigned coherent = ISA_ACCESS_GLC | ISA_ACCESS_AGENT_SCOPE | ISA_ACCESS_SYSTEM_SCOPE;

    if (access->kind == ISA_ACCESS_ATOMIC)
        return wave->instruction->result.file == FILE_NONE ? RANK_ANY : RANK_POLL;
    if (access->flags & coherent)
        return RANK_POLL;
    return access->flags & ISA_ACCESS_SCALAR ? RANK_SCALAR_LOAD : RANK_LOAD;
}

void isa_proof_note_access(struct isa_proof *proof, const struct isa_access *access)
{
    /* Once the proof has failed, waves run without its lock. */
    if (proof->has_failed || !proof->wave || !access->lanes)
        return;
    if (access->space == ISA_SPACE_SCRATCH) {
        note_scratch(proof, access);
        return;
    }

    const struct isa_group *group = access->space == ISA_SPACE_LDS ? proof->wave->group : NULL;
    for (uint64_t lanes = access->lanes; lanes;) {
        unsigned lane = take_lane(&lanes);
        uint64_t address = access->addresses[lane];
        for (uint64_t word = 0; word < address % WORD_BYTES + access->size; word += WORD_BYTES)
            note_word(proof, access, lane, (struct word){group, address - (address % WORD_BYTES) + word});
    }
    if (access->kind != ISA_ACCESS_WRITE && rank_of(access, proof->wave) != RANK_ANY) {
        bool is_scalar = access->flags & ISA_ACCESS_SCALAR;
        isa_keep_telling(proof->wave, rank_of(access, proof->wave), group ? ISA_WAIT_LDS : ISA_WAIT_GLOBAL,
                         is_scalar ? active_lanes(proof->wave) : access->lanes,
                         access->addresses[__builtin_ctzll(access->lanes)]);
    }
}

/* A store that changes memory once, such as a block's arrival at a counter, does not make its word a varying one. */
static bool has_changed_memory_before(const struct attempt *attempt, uint64_t pc)
{
    for (unsigned i = 0; i < attempt->changing_store_count; i++) {
        if (attempt->changing_stores[i] == pc)
            return true;
    }
    return false;
}

static void note_changing_store(struct isa_proof *proof, uint64_t pc)
{
    struct attempt *attempt = proof->wave->attempt;

    start_round(proof);
    if (has_changed_memory_before(attempt, pc))
        return;
    if (attempt->changing_store_count == MAX_CHANGING_STORES)
        proof->has_failed = true;
    else
        attempt->changing_stores[attempt->changing_store_count++] = pc;
}

/* ---- Excursions ---- */

uint64_t isa_excursion_hash(const struct isa_proof *proof)
{
    uint64_t hash = 0;

    for (unsigned i = 0; i < proof->excursion.count; i++)
        hash +=
            ((proof->excursion.words[i].word.address << 32) + proof->excursion.words[i].now + 1) * 0x9e3779b97f4a7c15;
    return hash;
}

/* The wave's changes are there to stay. */
static void break_off_excursion(struct isa_proof *proof)
{
    struct excursion *excursion = &proof->excursion;

    for (unsigned i = 0; i < excursion->count; i++) {
        if (has_changed_memory_before(proof->wave->attempt, excursion->words[i].pc))
            add_word(proof, excursion->words[i].word, false);
    }
    for (unsigned i = 0; i < excursion->count; i++)
        note_changing_store(proof, excursion->words[i].pc);
    excursion->failures += excursion->count > 0;
    excursion->count = 0;
    excursion->wave = NULL;
}

/* Gives whether the word was changed already in this excursion. */
static bool change_again(struct isa_proof *proof, struct word word, uint32_t now)
{
    struct excursion *excursion = &proof->excursion;
    struct changed_word *changed = excursion->words;

    while (changed < excursion->words + excursion->count &&
           (changed->word.group != word.group || changed->word.address != word.address))
        changed++;
    if (changed == excursion->words + excursion->count)
        return false;

    /* A word that takes a third value counts something. */
    bool is_restored = now == changed->before;
    if (!is_restored || !proof->varying[slot_of(proof, word)].is_used) {
        add_word(proof, word, is_restored);
        start_round(proof);
    }
    note_lock(proof, word, true);
    *changed = excursion->words[--excursion->count];
    return true;
}

/* A lock is most often free at zero, and a proof that begins while a wave holds it first sees the release. */
static bool may_begin_excursion(struct isa_proof *proof, uint64_t pc, uint32_t now)
{
    bool is_skipped = proof->excursion.skips_next;

    proof->excursion.skips_next = false;
    return !is_skipped && proof->excursion.failures < MOST_FAILED_EXCURSIONS &&
           (now != 0 || has_changed_memory_before(proof->wave->attempt, pc));
}

/* Gives whether the change is part of an excursion. */
static bool change_for_now(struct isa_proof *proof, const struct stored_word *stored, uint32_t now, uint64_t pc)
{
    struct excursion *excursion = &proof->excursion;

    if (excursion->count == MAX_EXCURSION_WORDS || (!excursion->wave && !may_begin_excursion(proof, pc, now)))
        return false;
    if (!excursion->wave)
        excursion->steps = 0;
    excursion->wave = proof->wave;
    excursion->words[excursion->count++] = (struct changed_word){stored->word, stored->before, now, pc};
    return true;
}

void isa_excursion_step(struct isa_proof *proof)
{
    struct excursion *excursion = &proof->excursion;
    struct wave *wave = proof->wave;

    /* The others are waiting for it. */
    if (wave->event == WAVE_SLEEPING)
        wave->event = WAVE_RUNNING;
    if (excursion->count == 0) {
        excursion->wave = NULL;
        wave->attempt->rest = proved_attempt(proof, wave) ? TURNS_OF_REST : 1;
    } else if ((wave->event != WAVE_RUNNING && wave->event != WAVE_JUMPED) || ++excursion->steps > proof->effort) {
        break_off_excursion(proof);
    }
}

bool isa_excursion_was_fair(struct isa_proof *proof, const struct attempt *attempt)
{
    for (unsigned i = 0; i < attempt->lock_count; i++) {
        if (attempt->locks[i].has_taken)
            continue;
        proof->excursion.skips_next = true;
        proof->has_failed |= ++proof->excursion.failures >= MOST_FAILED_EXCURSIONS;
        start_round(proof);
        return false;
    }
    return true;
}

/* Several lanes of one instruction may have used the same word. */
static bool is_listed_earlier(const struct isa_proof *proof, const struct stored_word *stored)
{
    for (const struct stored_word *earlier = proof->stored; earlier < stored; earlier++) {
        if (earlier->word.address == stored->word.address)
            return true;
    }
    return false;
}

void isa_words_compare(struct isa_proof *proof, const struct instruction *instruction)
{
    bool is_repeat = has_changed_memory_before(proof->wave->attempt, instruction->pc);
    bool has_lasting_change = false;

    for (size_t i = 0; i < proof->stored_count; i++) {
        const struct stored_word *stored = &proof->stored[i];
        uint32_t now = read_word(proof->wave, stored->word, stored->flags);
        if (!stored->varies &&
            (now == stored->before || is_listed_earlier(proof, stored) || change_again(proof, stored->word, now) ||
             change_for_now(proof, stored, now, instruction->pc)))
            continue;
        has_lasting_change = true;
        if (is_repeat)
            add_word(proof, stored->word, false);
    }
    if (has_lasting_change)
        note_changing_store(proof, instruction->pc);
}
