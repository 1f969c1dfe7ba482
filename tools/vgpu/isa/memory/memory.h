/* The path from a memory instruction's addresses to the bytes. Functions that return false have faulted the wave. */
#ifndef VGPU_ISA_MEMORY_H
#define VGPU_ISA_MEMORY_H

#include "../wave.h"

/* Watched waves compute each access's addresses with the general code, so that is built for wider vectors too. */
#if defined(__x86_64__) && __GNUC__ >= 12
#define FOR_EACH_VECTOR_WIDTH __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define FOR_EACH_VECTOR_WIDTH
#endif

#define MAX_LANE_WORDS 4

/* One access of the same size by each of some lanes. */
struct transfer {
    enum isa_space space;
    enum isa_access_kind kind;
    enum atomic_operation atomic;
    unsigned flags;
    unsigned size; /* 1, 2, 4, 8, 12 or 16 bytes. */
    uint64_t lanes;
    const uint64_t *addresses;
    plane *result; /* Zero-extended to whole words. NULL for an atomic that returns nothing. */
    plane *data;
    plane *second_data; /* What an atomic compares with, or its other value. */
};

/* A load has no data, and a store no result. */
static inline void next_word(struct transfer *transfer)
{
    transfer->data = transfer->data ? transfer->data + 1 : NULL;
    transfer->result = transfer->result ? transfer->result + 1 : NULL;
}

/* M0 has an address in LDS in as many of its low bits as the largest needs. */
ISA_INLINE uint32_t lds_address_in_m0(const struct wave *wave)
{
    return field(wave->sgprs[SGPR_M0], wave->target->lds_bytes > 65536 ? 17 : 15, 0);
}

/* `key` picks the entry of the TLB to try. Any entry that holds the address is right, so callers may differ in their
 * keys. */
ISA_INLINE const struct isa_mapping *find_mapping(struct isa_executor *executor, uint64_t key, uint64_t address,
                                                  enum isa_access_kind kind)
{
    struct isa_mapping *entry = &executor->tlb[kind][key % TLB_ENTRIES];
    if (address - entry->base < entry->size)
        return entry;

    struct isa_mapping mapping;
    if (!executor->host->translate(executor->host->context, address, kind, &mapping))
        return NULL;
    executor->tlb_in_use = true;
    *entry = mapping;
    return entry;
}

/*
 * Another thread or the host may be using the bytes, so 2, 4, 8 or 16 of them move in one piece. The wider accesses are
 * volatile or opaque, since a compiler otherwise splits one whose words go to different registers.
 */
typedef uint64_t loose_u64 __attribute__((aligned(1), may_alias));
typedef uint32_t loose_quad __attribute__((vector_size(16), aligned(1), may_alias));

ISA_INLINE void copy_whole(void *to, const void *from, uint32_t size)
{
    if (size == 4)
        memcpy(to, from, 4);
    else if (size == 8)
        *(volatile loose_u64 *)to = *(const volatile loose_u64 *)from;
    else if (size == 16)
        *(volatile loose_quad *)to = *(const volatile loose_quad *)from;
    else if (size == 2)
        memcpy(to, from, 2);
    else if (size == 32)
        memcpy(to, from, 32);
    else
        memcpy(to, from, size);
}

/* Keeps a pair of words in one register. A volatile access would too, but costs an addition for its address. */
ISA_INLINE uint64_t opaque(uint64_t pair)
{
    __asm__("" : "+r"(pair));
    return pair;
}

ISA_INLINE void load_words(uint32_t words[MAX_LANE_WORDS], const uint8_t *bytes, unsigned size)
{
    if (size == 8) {
        uint64_t pair = opaque(*(const loose_u64 *)bytes);
        memcpy(words, &pair, sizeof(pair));
    } else if (size == 16) {
        loose_quad quad = *(const volatile loose_quad *)bytes;
        memcpy(words, &quad, sizeof(quad));
    } else {
        memcpy(words, bytes, size);
    }
}

ISA_INLINE void load_lane(plane *result, size_t lane, const uint8_t *bytes, unsigned size)
{
    uint32_t words[MAX_LANE_WORDS] = {0};
    load_words(words, bytes, size);
#pragma GCC unroll 4
    for (unsigned word = 0; word < (size + 3) / 4; word++)
        result[word][lane] = words[word];
}

ISA_INLINE void store_lane(plane *data, size_t lane, uint8_t *bytes, unsigned size)
{
    uint32_t words[MAX_LANE_WORDS] = {0};
#pragma GCC unroll 4
    for (unsigned word = 0; word < (size + 3) / 4; word++)
        words[word] = data[word][lane];
    if (size == 8)
        *(loose_u64 *)bytes = opaque(join_words(words[0], words[1]));
    else if (size == 16)
        *(volatile loose_quad *)bytes = (loose_quad){words[0], words[1], words[2], words[3]};
    else
        memcpy(bytes, words, size);
}

/* An atomic or a volatile load. One that has SLC too only hints that its bytes will not be used again. */
ISA_INLINE bool is_coherent_load(const struct instruction *instruction)
{
    return instruction->opcode->form == FORM_LOAD &&
           (instruction->memory.flags & (ISA_ACCESS_GLC | ISA_ACCESS_SLC)) == ISA_ACCESS_GLC;
}

/*
 * Only a wait, which does nothing here, keeps such a load behind the wave's earlier stores. The host would let it pass
 * them, so it needs a fence.
 */
ISA_INLINE void order_load(const struct instruction *instruction)
{
    if (__builtin_expect(is_coherent_load(instruction), 0))
        atomic_thread_fence(memory_order_seq_cst);
}

ISA_INLINE uint64_t flat_scratch_base(const struct wave *wave)
{
    return wave->target->scratch_base == SCRATCH_IN_SGPRS ? read_sgpr_pair(wave, SGPR_FLAT_SCRATCH)
                                                          : wave->flat_scratch;
}

ISA_INLINE uint64_t scratch_bytes_of_wave(const struct wave *wave)
{
    return (wave->group->dispatch->scratch_lane_bytes + 3ULL) / 4 * 4 * wave->lane_count;
}

/* How a load of one or two bytes fills its register. */
struct small_load {
    uint32_t sign; /* The loaded value's sign bit, if that is to be extended. */
    uint32_t shift;
    uint32_t written;
    uint32_t kept;
};

ISA_INLINE struct small_load describe_small_load(const struct wave *wave, const struct opcode *opcode)
{
    unsigned shift = opcode->traits & TRAIT_HIGH_HALF ? 16 : 0;
    uint32_t written = opcode->traits & (TRAIT_LOW_HALF | TRAIT_HIGH_HALF) ? 0xffffU << shift : UINT32_MAX;

    return (struct small_load){opcode->traits & TRAIT_SIGNED ? 1U << (8 * opcode->size - 1) : 0, shift, written,
                               wave->target->has_sram_ecc ? 0 : ~written};
}

ISA_INLINE uint32_t small_load_result(struct small_load load, uint32_t value, uint32_t old)
{
    return (((value ^ load.sign) - load.sign) << load.shift & load.written) | (old & load.kept);
}

/* transfer.c */
bool isa_transfer(struct wave *wave, const struct transfer *transfer);
/* The other lanes write nothing, and read zeros. */
bool isa_transfer_in_range(struct wave *wave, struct transfer transfer, uint64_t in_range);
/* Global bytes of any length, without telling the observer. */
bool isa_copy_bytes(struct wave *wave, const struct transfer *transfer, unsigned lane, void *bytes);

/* watch/access.c */
bool isa_show_access(struct wave *wave, const struct transfer *transfer);

ISA_INLINE bool isa_observe(struct wave *wave, const struct transfer *transfer)
{
    return !wave->executor->host->observe_access || isa_show_access(wave, transfer);
}

/*
 * Scratch lies in memory with the lanes' words interleaved, so an access is split at each word. `transfer->addresses`
 * are offsets in each lane's own bytes, which start at `base`.
 */
bool isa_transfer_scratch(struct wave *wave, const struct transfer *transfer, uint64_t base);

/* What a row asks for, less its addresses. A load of less than a word goes to `spare`, for isa_finish_load() to place.
 * So does one to LDS, which needs MAX_LANE_WORDS planes there. */
struct transfer isa_start_transfer(struct wave *wave, const struct instruction *instruction, plane *spare);
void isa_finish_load(struct wave *wave, const struct instruction *instruction, plane *spare);

/* atomic.c. Returns the old value. */
uint64_t isa_apply_atomic(void *memory, enum atomic_operation operation, unsigned size, uint64_t data, uint64_t second);
/* The same without the cost of the host's atomics: only one thread at a time touches a group's LDS. */
uint64_t isa_apply_atomic_in_lds(void *memory, enum atomic_operation operation, unsigned size, uint64_t data,
                                 uint64_t second);

/* Each lane's address in a flat, global or scratch instruction, and in an LDS instruction with that offset. */
void isa_flat_addresses(const struct wave *wave, const struct instruction *instruction, uint64_t *restrict addresses);
void isa_lds_addresses(const struct wave *wave, const struct instruction *instruction, uint32_t offset,
                       uint64_t *restrict addresses);

/* scalar_memory.c. Gives a wave that is about to start the kernel arguments that its descriptor asks for. */
bool isa_preload_arguments(struct wave *wave);

/* Handlers */
instruction_handler isa_run_flat;
instruction_handler isa_run_block;
instruction_handler isa_run_transposing_load;
instruction_handler isa_run_transposing_read;
instruction_handler isa_run_buffer;
instruction_handler isa_run_buffer_format;
instruction_handler isa_run_image;
instruction_handler isa_run_image_query;
instruction_handler isa_run_sample;
instruction_handler isa_run_lds;
instruction_handler isa_run_lds_counter;
instruction_handler isa_run_global_wave_sync;
instruction_handler isa_run_scalar_memory;
instruction_handler isa_run_read_clock;
instruction_handler isa_run_cache_control;

#endif
