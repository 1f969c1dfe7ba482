/*
 * The micro-operations of plain loads and stores. They take the address registers as they are for the lanes' offsets.
 * When the wave must wait, the TLB misses or a lane aims elsewhere, they leave the instruction to its handler.
 */
#include "../memory/memory.h"
#include "translation.h"

enum address_kind {
    ADDRESS_OFFSET, /* A scalar base, and an offset in one vector register. */
    ADDRESS_WHOLE,  /* Two vector registers. */
    ADDRESS_FLAT,   /* Likewise, but it may lie in the aperture of LDS or scratch. */
};

ISA_INLINE bool must_wait(const struct wave *wave, const struct micro_op *op)
{
    return __builtin_expect(wave->lead > op->max_lead, 0);
}

/* The lanes whose word is outside `least` to `least + span`, or whose high word, if they have one, is not `top`. */
ISA_INLINE uint64_t lanes_outside(const uint32_t *words, uint32_t least, uint32_t span, bool has_high, uint32_t top,
                                  unsigned lane_count)
{
    uint64_t outside = 0;

    for_each_chunk(lane_count) {
        uint32_t bits = bits_where_above(READ_CHUNK(words + first) - least, chunk_of_word(span));
        if (has_high)
            bits |= bits_where_above(READ_CHUNK(words + LANES + first) ^ top, (chunk){0});
        outside |= (uint64_t)bits << first;
    }
    return outside;
}

ISA_INLINE const struct isa_mapping *cached_mapping(const struct wave *wave, const struct micro_op *op)
{
    return (const struct isa_mapping *)((const uint8_t *)wave->executor->tlb + op->access.tlb_entry);
}

ISA_INLINE bool holds_bytes(const struct isa_mapping *mapping, uint64_t address, unsigned size)
{
    return address - mapping->base < mapping->size && mapping->size - (address - mapping->base) >= size;
}

ISA_INLINE bool is_aperture(const struct wave *wave, uint64_t address)
{
    const struct isa_launch *launch = &wave->group->dispatch->launch;
    return address >> 32 == launch->lds_aperture_high || address >> 32 == launch->scratch_aperture_high;
}

/* The parameter is the size. `result` has the registers of a store's data too. */
ISA_INLINE const struct micro_op *access_global(struct wave *wave, const struct micro_op *op, uint8_t *registers,
                                                unsigned lane_count, enum address_kind kind)
{
    uint64_t lanes = lanes_of(wave, SGPR_EXEC, lane_count);
    if (must_wait(wave, op) || !lanes)
        return PER_BACKEND(isa_call_handler)(wave, op, registers);

    const uint32_t *words = register_at(registers, op->sources[MEMORY_ADDRESS]);
    uint32_t leading = words[__builtin_ctzll(lanes)];
    uint32_t top = kind == ADDRESS_OFFSET ? 0 : words[LANES + __builtin_ctzll(lanes)];
    uint64_t base = kind == ADDRESS_OFFSET ? read_sgpr_pair(wave, op->sources[MEMORY_BASE]) : 0;
    uint64_t address = base + op->access.immediate + join_words(leading, top);
    const struct isa_mapping *mapping = cached_mapping(wave, op);
    if (!holds_bytes(mapping, address, op->parameter) || (kind == ADDRESS_FLAT && is_aperture(wave, address)))
        return PER_BACKEND(isa_call_handler)(wave, op, registers);

    uint64_t before = address - mapping->base;
    uint64_t after = mapping->size - before - op->parameter;
    uint32_t least = before < leading ? leading - (uint32_t)before : 0;
    uint32_t most = after < ~leading ? leading + (uint32_t)after : UINT32_MAX;
    if (lanes_outside(words, least, most - least, kind != ADDRESS_OFFSET, top, lane_count) & lanes)
        return PER_BACKEND(isa_call_handler)(wave, op, registers);

    uint8_t *host = (uint8_t *)((uintptr_t)mapping->host + before - leading); /* NOLINT(performance-no-int-to-ptr) */
    op->access.move((plane *)register_at(registers, op->result), host, words, lanes);
    return go_to(wave, op + 1, registers);
}

FOR_BOTH_WAVE_SIZES(access_at_offsets, access_global, ADDRESS_OFFSET)
FOR_BOTH_WAVE_SIZES(access_at_addresses, access_global, ADDRESS_WHOLE)
FOR_BOTH_WAVE_SIZES(access_flat, access_global, ADDRESS_FLAT)

/* A second element's registers are in a source. */
ISA_INLINE const struct micro_op *access_lds(struct wave *wave, const struct micro_op *op, uint8_t *registers,
                                             unsigned lane_count, bool has_two)
{
    const uint32_t *words = register_at(registers, op->sources[MEMORY_ADDRESS]);
    uint64_t lanes = lanes_of(wave, SGPR_EXEC, lane_count);
    uint8_t *lds = wave->group->lds;
    uint32_t size = wave->group->lds_bytes;

    if (must_wait(wave, op) || size < op->access.reach ||
        (lanes_outside(words, 0, size - op->access.reach, false, 0, lane_count) & lanes))
        return PER_BACKEND(isa_call_handler)(wave, op, registers);
    op->access.move((plane *)register_at(registers, op->result), lds + op->access.immediate, words, lanes);
    if (has_two)
        op->access.move((plane *)register_at(registers, op->sources[MEMORY_SECOND_DATA]),
                        lds + op->access.second_immediate, words, lanes);
    return go_to(wave, op + 1, registers);
}

FOR_BOTH_WAVE_SIZES(access_one_in_lds, access_lds, false)
FOR_BOTH_WAVE_SIZES(access_two_in_lds, access_lds, true)

static const struct micro_op *load_scalars(struct wave *wave, const struct micro_op *op, uint8_t *registers)
{
    uint64_t base = read_sgpr_pair(wave, op->sources[MEMORY_BASE]);
    uint64_t address = (base + op->access.immediate + wave->sgprs[op->sources[MEMORY_ADDRESS]]) & ~UINT64_C(3);
    const struct isa_mapping *mapping = cached_mapping(wave, op);
    uint32_t *to = &wave->sgprs[op->result];
    unsigned size = op->parameter;

    if (must_wait(wave, op) || !holds_bytes(mapping, address, size))
        return PER_BACKEND(isa_call_handler)(wave, op, registers);

    const uint8_t *from = (const uint8_t *)mapping->host + (address - mapping->base);
    if (size == 4) {
        memcpy(to, from, 4);
    } else if (size == 8) {
        memcpy(to, from, 8);
    } else {
        for (size_t done = 0; done < size; done += 16)
            _mm_storeu_si128((__m128i *)(to + done / 4), _mm_loadu_si128((const __m128i *)(from + done)));
    }
    return go_to(wave, op + 1, registers);
}

/* Does what order_load() does. */
static const struct micro_op *fence(struct wave *wave, const struct micro_op *op, uint8_t *registers)
{
    atomic_thread_fence(memory_order_seq_cst);
    return go_to(wave, op + 1, registers);
}

/* ---- Translating ---- */

static struct micro_op *add_access(struct translation *translation, micro_handler *run)
{
    const struct instruction *instruction = translation->instruction;
    unsigned size = instruction->opcode->size;
    bool loads = instruction->opcode->form == FORM_LOAD;

    if (is_coherent_load(instruction))
        add_op(translation, fence);

    struct micro_op *op = add_op(translation, run);
    size_t entry = (loads ? ISA_ACCESS_READ : ISA_ACCESS_WRITE) * TLB_ENTRIES + tlb_key(instruction) % TLB_ENTRIES;

    op->access.immediate = instruction->immediate;
    op->access.tlb_entry = entry * sizeof(struct isa_mapping);
    op->parameter = size;
    if (instruction->encoding == ENCODING_SMEM)
        return op;
    op->access.move = loads ? PER_BACKEND(isa_loaders)[size] : PER_BACKEND(isa_storers)[size];
    op->sources[MEMORY_ADDRESS] = offset_of_register(instruction->sources[MEMORY_ADDRESS].index);
    op->result = offset_of_register(loads ? instruction->result.index : instruction->sources[MEMORY_DATA].index);
    return op;
}

static bool translate_scalar_load(struct translation *translation)
{
    const struct instruction *instruction = translation->instruction;
    const struct operand *offset = &instruction->sources[MEMORY_OFFSET];
    unsigned size = instruction->opcode->size;

    if (instruction->opcode->form != FORM_LOAD || (size != 4 && size != 8 && size % 16) ||
        instruction->sources[MEMORY_BASE].file != FILE_SCALAR || offset->file == FILE_IS_ZERO || offset->constant != 0)
        return false;

    struct micro_op *op = add_access(translation, load_scalars);
    op->sources[MEMORY_BASE] = instruction->sources[MEMORY_BASE].index;
    op->sources[MEMORY_ADDRESS] = offset->file == FILE_SCALAR ? offset->index : SGPR_ZERO;
    op->result = instruction->result.index;
    return true;
}

static bool translate_global(struct translation *translation)
{
    const struct instruction *instruction = translation->instruction;
    const struct operand *base = &instruction->sources[MEMORY_BASE];
    unsigned words = instruction->sources[MEMORY_ADDRESS].words;
    bool is_flat = instruction->encoding == ENCODING_FLAT;

    if (words == 2 && base->file == FILE_NONE) {
        add_access(translation, is_flat ? FOR_THIS_WAVE_SIZE(translation, access_flat)
                                        : FOR_THIS_WAVE_SIZE(translation, access_at_addresses));
        return true;
    }
    if (words != 1 || base->file != FILE_SCALAR || is_flat)
        return false;
    add_access(translation, FOR_THIS_WAVE_SIZE(translation, access_at_offsets))->sources[MEMORY_BASE] = base->index;
    return true;
}

/* Of two elements, one that is loaded into the address register goes last. */
static void translate_two_in_lds(struct translation *translation)
{
    const struct instruction *instruction = translation->instruction;
    unsigned size = instruction->opcode->size;
    uint32_t unit = size * (instruction->opcode->traits & TRAIT_STRIDE_64 ? 64 : 1);
    uint32_t offsets[2] = {field(instruction->immediate, 7, 0) * unit, field(instruction->immediate, 15, 8) * unit};
    unsigned data[2] = {instruction->sources[MEMORY_DATA].index, instruction->sources[MEMORY_SECOND_DATA].index};
    bool first = false;

    if (instruction->opcode->form == FORM_LOAD) {
        data[0] = instruction->result.index;
        data[1] = data[0] + size / 4;
        first = instruction->sources[MEMORY_ADDRESS].index < data[1];
    }
    struct micro_op *op = add_access(translation, FOR_THIS_WAVE_SIZE(translation, access_two_in_lds));
    op->access.immediate = (int32_t)offsets[first];
    op->access.second_immediate = offsets[!first];
    op->access.reach = (offsets[0] > offsets[1] ? offsets[0] : offsets[1]) + size;
    op->result = offset_of_register(data[first]);
    op->sources[MEMORY_SECOND_DATA] = offset_of_register(data[!first]);
}

bool PER_BACKEND(isa_translate_access)(struct translation *translation)
{
    const struct instruction *instruction = translation->instruction;
    const struct opcode *opcode = instruction->opcode;

    if ((opcode->form != FORM_LOAD && opcode->form != FORM_STORE) || instruction->memory.to_lds ||
        (opcode->traits & ~(TRAIT_TWO | TRAIT_STRIDE_64)))
        return false;
    if (opcode->run == isa_run_scalar_memory)
        return translate_scalar_load(translation);
    if (opcode->run == isa_run_flat)
        return instruction->encoding != ENCODING_SCRATCH && translate_global(translation);
    if (opcode->run != isa_run_lds)
        return false;
    if (opcode->traits & TRAIT_TWO)
        translate_two_in_lds(translation);
    else
        add_access(translation, FOR_THIS_WAVE_SIZE(translation, access_one_in_lds))->access.reach =
            instruction->immediate + opcode->size;
    return true;
}
