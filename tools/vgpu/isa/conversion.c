/* The one handler of meanings/conversions.def. It takes a lane at a time. */
#include "cross_lane.h"
#include "decode.h"
#include "element.h"

#include <math.h>

#define MAX_VALUES 32

/* A lane's words of one source, shifted down to the part that the instruction selects. */
static void read_words(const struct wave *wave, const struct operand *source, plane *registers, unsigned lane,
                       uint32_t words[MAX_VALUES])
{
    for (unsigned word = 0; word < source->words; word++) {
        if (source->file == FILE_VECTOR)
            words[word] = registers[word][lane];
        else
            words[word] = read_scalar(wave, source) >> (source->file == FILE_SCALAR ? 32 * word : 0);
    }
    if (source->select < SELECT_DWORD)
        words[0] >>= select_shift(source->select);
}

static double apply_signs(double value, const struct operand *source)
{
    value = source->modifiers & MODIFIER_ABSOLUTE ? fabs(value) : value;
    return source->modifiers & MODIFIER_NEGATE ? -value : value;
}

/* Converts one lane's elements. With two sources, the results alternate between them. */
static void convert_lane(const struct wave *wave, const struct instruction *instruction, plane *first_source,
                         unsigned lane, uint32_t results[MAX_VALUES])
{
    const struct conversion *conversion = &instruction->opcode->conversion;
    const struct operand *sources = instruction->sources;
    enum element from = element_on(wave->target, conversion->from);
    enum element to = element_on(wave->target, conversion->to);
    unsigned source_count = conversion->traits & CONVERT_TWO_SOURCES ? 2 : 1;
    struct element_rounding rounding = {conversion->traits & CONVERT_RANDOM, wave->mode & MODE_F16_SATURATES, 0};
    uint32_t words[2][MAX_VALUES] = {0};
    double scale = 1;

    for (unsigned i = 0; i < source_count; i++)
        read_words(wave, &sources[i], i ? &wave->vgprs[sources[i].index] : first_source, lane, words[i]);
    if (rounding.at_random)
        rounding.noise = read_one_lane(wave, &sources[1], lane);
    if (conversion->traits & CONVERT_SCALED)
        scale =
            scale_of_exponent(field(read_one_lane(wave, &sources[source_count + rounding.at_random], lane), 30, 23));
    if (element_bits(to) < element_bits(from))
        scale = 1 / scale;

    for (unsigned i = 0; i < conversion->count; i++) {
        uint32_t bits = packed_element(words[i % source_count], 1, element_bits(from), i / source_count);
        double value = apply_signs(isa_element_to_float(bits, from), &sources[i % source_count]) * scale;
        if (instruction->clamp && to == ELEMENT_F32)
            value = fmin(fmax(value, 0), 1);
        pack_element(results, 1, element_bits(to), i, isa_round_to_element(value, to, rounding));
        rounding.noise = next_noise(rounding.noise);
    }
}

static void convert(struct wave *wave, const struct instruction *instruction)
{
    const struct operand *result = &instruction->result;
    plane *first_source = &wave->vgprs[instruction->sources[0].index];
    uint64_t lanes = active_lanes(wave);
    plane permuted;

    if (instruction->dpp.kind != DPP_NONE) {
        lanes = isa_permute_source(wave, &instruction->dpp, 1, *first_source, &permuted);
        first_source = &permuted;
    }
    while (lanes) {
        unsigned lane = take_lane(&lanes);
        uint32_t results[MAX_VALUES] = {0};

        convert_lane(wave, instruction, first_source, lane, results);
        if (result->select < SELECT_DWORD)
            results[0] = replace_bits(wave->vgprs[result->index][lane], select_shift(result->select),
                                      select_width(result->select), results[0]);
        for (unsigned word = 0; word < result->words; word++)
            wave->vgprs[result->index + word][lane] = results[word];
    }
}

static const struct opcode rows[] = {
#define CONVERT(mnemonic, to, from, count, traits)                                                                     \
    {.name = #mnemonic,                                                                                                \
     .form = FORM_CONVERT,                                                                                             \
     .conversion = {ELEMENT_##to, ELEMENT_##from, count, traits},                                                      \
     .run = convert},
#include "meanings/conversions.def"
};

const struct meaning_table isa_conversion_meanings = {rows, ISA_COUNT(rows)};
