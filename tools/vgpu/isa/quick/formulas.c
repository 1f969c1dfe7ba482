/*
 * Makes a handler for each wave size from each row of formulas.def. A handler keeps its sources and results in the
 * host's vector registers, so the loops here are all unrolled.
 */
#include "formulas.h"
#include "arithmetic.h"
#include "translation.h"

#define MAX_CHUNKS (LANES / CHUNK_LANES)
#define CHUNK_BITS ((1U << CHUNK_LANES) - 1)
#define for_each_of(count) _Pragma("GCC unroll 8") for (size_t i = 0; i < (count); i++)

enum kind {
    KIND_NO,
    KIND_WORD,
    KIND_WIDE,
    KIND_MASK,
};

struct inputs {
    struct pair sources[3];
    chunk old;
    uint32_t bits;
    uint32_t vcc;
    uint32_t first;
    uint32_t parameter;
};

struct outputs {
    struct pair value;
    uint32_t flags;
    uint32_t declined;
};

struct signature {
    struct outputs (*formula)(const struct inputs *inputs);
    unsigned traits;
    enum kind result;
    enum kind sources[3];
};

/* Some consecutive chunks of one operand. */
struct chunks {
    chunk words[2][MAX_CHUNKS];
};

struct part {
    size_t start; /* Its first lane. */
    size_t count; /* Of chunks. */
    uint64_t lanes;
    unsigned lane_count;
};

ISA_INLINE void fetch(struct chunks *to, const struct wave *wave, const struct micro_op *op, uint8_t *registers,
                      unsigned source, enum kind kind, struct part part)
{
    if (kind != KIND_WORD && kind != KIND_WIDE)
        return;
    if (op->scalars >> source & 1) {
        for_each_of(part.count)
        {
            to->words[0][i] = chunk_of_word(scalar_word(wave, op, source, 0));
            if (kind == KIND_WIDE)
                to->words[1][i] = chunk_of_word(scalar_word(wave, op, source, 1));
        }
        return;
    }
    const uint32_t *words = register_at(registers, op->sources[source]) + part.start;
    for_each_of(part.count)
    {
        to->words[0][i] = READ_CHUNK(words + i * CHUNK_LANES);
        if (kind == KIND_WIDE)
            to->words[1][i] = READ_CHUNK(words + LANES + i * CHUNK_LANES);
    }
}

ISA_INLINE uint32_t bits_for(uint64_t lanes, struct part part, size_t i)
{
    return lanes >> (part.start + i * CHUNK_LANES) & CHUNK_BITS;
}

ISA_INLINE bool is_whole(struct part part)
{
    return __builtin_expect(part.lanes == low_mask(part.lane_count), 1);
}

/* The host cannot pass a masked store's value straight to the next load, so the compiler is kept from making one. */
ISA_INLINE void merge_chunk(uint32_t *to, chunk value, uint32_t bits)
{
    chunk merged = chunk_select(bits, value, READ_CHUNK(to));
    __asm__("" : "+v"(merged));
    CHUNK_AT(to) = merged;
}

ISA_INLINE void store(uint32_t *to, const struct chunks *values, enum kind kind, struct part part)
{
    if (is_whole(part)) {
        for_each_of(part.count)
        {
            CHUNK_AT(to + i * CHUNK_LANES) = values->words[0][i];
            if (kind == KIND_WIDE)
                CHUNK_AT(to + LANES + i * CHUNK_LANES) = values->words[1][i];
        }
        return;
    }
    for_each_of(part.count)
    {
        merge_chunk(to + i * CHUNK_LANES, values->words[0][i], bits_for(part.lanes, part, i));
        if (kind == KIND_WIDE)
            merge_chunk(to + LANES + i * CHUNK_LANES, values->words[1][i], bits_for(part.lanes, part, i));
    }
}

ISA_INLINE void clear_inactive(struct chunks *source, enum kind kind, struct part part)
{
    for_each_of(part.count)
    {
        source->words[kind == KIND_WIDE][i] =
            chunk_select(bits_for(part.lanes, part, i), source->words[kind == KIND_WIDE][i], (chunk){0});
        if (kind == KIND_WIDE)
            source->words[0][i] = chunk_select(bits_for(part.lanes, part, i), source->words[0][i], (chunk){0});
    }
}

/* False, having changed nothing, when the formula declines. */
ISA_INLINE bool run_part(struct wave *wave, const struct micro_op *op, uint8_t *registers, struct signature signature,
                         struct part part, uint64_t *flags)
{
    uint32_t *result = register_at(registers, op->result) + part.start;
    uint64_t mask = signature.sources[2] == KIND_MASK ? lanes_of(wave, op->sources[2], part.lane_count) : 0;
    struct chunks a = {0}, b = {0}, c = {0}, values = {0};
    uint64_t declined = 0;

    fetch(&a, wave, op, registers, 0, signature.sources[0], part);
    fetch(&b, wave, op, registers, 1, signature.sources[1], part);
    fetch(&c, wave, op, registers, 2, signature.sources[2], part);
    if ((signature.traits & ROUNDS) && !is_whole(part)) {
        clear_inactive(&a, signature.sources[0], part);
        clear_inactive(&b, signature.sources[1], part);
        clear_inactive(&c, signature.sources[2], part);
    }
    for_each_of(part.count)
    {
        struct inputs inputs = {
            .sources = {{a.words[0][i], a.words[1][i]}, {b.words[0][i], b.words[1][i]}, {c.words[0][i], c.words[1][i]}},
            .old = READ_CHUNK(result + i * CHUNK_LANES),
            .bits = bits_for(mask | op->constants[2], part, i),
            .vcc = bits_for(lanes_of(wave, SGPR_VCC, part.lane_count), part, i),
            .first = part.start + i * CHUNK_LANES,
            .parameter = op->parameter,
        };
        struct outputs outputs = signature.formula(&inputs);

        values.words[0][i] = outputs.value.low;
        values.words[1][i] = outputs.value.high;
        *flags |= (uint64_t)outputs.flags << inputs.first;
        declined |= (uint64_t)outputs.declined << inputs.first;
    }
    if (__builtin_expect((declined & part.lanes) != 0, 0))
        return false;
    if (signature.result != KIND_NO)
        store(result, &values, signature.result, part);
    return true;
}

/* AVX2 has registers for half of a wave64. A formula that may decline must see all lanes before it writes any. */
ISA_INLINE const struct micro_op *run(struct wave *wave, const struct micro_op *op, uint8_t *registers,
                                      unsigned lane_count, struct signature signature)
{
    unsigned at_once = CHUNK_LANES == 16 || (signature.traits & DECLINES) ? lane_count : 32;
    struct part part = {0, at_once / CHUNK_LANES, lanes_of(wave, SGPR_EXEC, lane_count), lane_count};
    uint64_t flags = 0;

    if (!run_part(wave, op, registers, signature, part, &flags))
        return PER_BACKEND(isa_call_general)(wave, op, registers);
    part.start = 32;
    if (at_once < lane_count)
        run_part(wave, op, registers, signature, part, &flags);
    if ((signature.traits & COMPARES) == COMPARES)
        flags ^= -(uint64_t)op->parameter;
    if (signature.traits & FLAGS)
        set_lanes(wave, op->mask_result, flags & part.lanes, lane_count);
    return go_to(wave, op + 1, registers);
}

#define UNUSED __attribute__((unused))
#define FORMULA(name, traits, D, A, B, C, ...)                                                                         \
    static inline struct outputs compute_##name(const struct inputs *inputs)                                           \
    {                                                                                                                  \
        UNUSED chunk a = inputs->sources[0].low, a_high = inputs->sources[0].high;                                     \
        UNUSED chunk b = inputs->sources[1].low, b_high = inputs->sources[1].high;                                     \
        UNUSED chunk c = inputs->sources[2].low, c_high = inputs->sources[2].high;                                     \
        UNUSED chunk old = inputs->old;                                                                                \
        UNUSED uint32_t bits = inputs->bits, vcc = inputs->vcc, first = inputs->first, parameter = inputs->parameter;  \
        chunk low = {0}, high = {0};                                                                                   \
        uint32_t flags = 0, declined = 0;                                                                              \
        __VA_ARGS__;                                                                                                   \
        return (struct outputs){{low, high}, flags, declined};                                                         \
    }                                                                                                                  \
    FOR_BOTH_WAVE_SIZES(run_##name, run,                                                                               \
                        (struct signature){compute_##name, traits, KIND_##D, {KIND_##A, KIND_##B, KIND_##C}})
#include "formulas.def"
#undef FORMULA

const struct formula_handlers PER_BACKEND(isa_formulas)[FORMULA_COUNT] = {
#define FORMULA(name, traits, ...) [FORMULA_##name] = {{run_##name##_32, run_##name##_64}, ((traits) & DECLINES) != 0},
#include "formulas.def"
};
