#include "format.h"
#include "../half.h"
#include "../slow_math.h"

#include <math.h>

#define SELECT_FIRST_CHANNEL 4

/* By gfx9's number. The packed floats of 10 and 11 bits, depth formats and compressed ones are left out. */
static const uint8_t layouts[][COMPONENTS] = {
    [1] = {8},
    [2] = {16},
    [3] = {8, 8},
    [4] = {32},
    [5] = {16, 16},
    [8] = {2, 10, 10, 10},
    [9] = {10, 10, 10, 2},
    [10] = {8, 8, 8, 8},
    [11] = {32, 32},
    [12] = {16, 16, 16, 16},
    [13] = {32, 32, 32},
    [14] = {32, 32, 32, 32},
    [16] = {5, 6, 5},
    [17] = {5, 5, 5, 1},
    [18] = {1, 5, 5, 5},
};

struct format isa_format_of_pair(unsigned layout, unsigned number, unsigned selectors)
{
    const uint8_t *widths = layouts[layout < ISA_COUNT(layouts) ? layout : 0];
    bool exists = number <= NUMBER_SINT || number == NUMBER_SRGB || (number == NUMBER_FLOAT && widths[0] >= 16);
    unsigned bits = widths[0] + widths[1] + widths[2] + widths[3];

    return (struct format){.widths = widths, .bytes = exists ? bits / 8 : 0, .number = number, .selectors = selectors};
}

/* Each layout has a run of numbers, in the order of `enum number_format` without its gap. A count of 0 ends a list. */
struct format_run {
    uint8_t first, count, layout, first_number;
};

static const struct format_run gfx10_runs[] = {
    {1, 6, 1, NUMBER_UNORM},
    {7, 7, 2, NUMBER_UNORM},
    {14, 6, 3, NUMBER_UNORM},
    {20, 3, 4, NUMBER_UINT},
    {23, 7, 5, NUMBER_UNORM},
    {44, 6, 8, NUMBER_UNORM},
    {50, 6, 9, NUMBER_UNORM},
    {56, 6, 10, NUMBER_UNORM},
    {62, 3, 11, NUMBER_UINT},
    {65, 7, 12, NUMBER_UNORM},
    {72, 3, 13, NUMBER_UINT},
    {75, 3, 14, NUMBER_UINT},
    {128, 1, 1, NUMBER_SRGB},
    {129, 1, 3, NUMBER_SRGB},
    {130, 1, 10, NUMBER_SRGB},
    {133, 1, 16, NUMBER_UNORM},
    {134, 1, 17, NUMBER_UNORM},
    {135, 1, 18, NUMBER_UNORM},
    {0},
};

static const struct format_run gfx11_runs[] = {
    {1, 6, 1, NUMBER_UNORM},   {7, 7, 2, NUMBER_UNORM},   {14, 6, 3, NUMBER_UNORM},  {20, 3, 4, NUMBER_UINT},
    {23, 7, 5, NUMBER_UNORM},  {32, 2, 8, NUMBER_UNORM},  {34, 2, 8, NUMBER_UINT},   {36, 6, 9, NUMBER_UNORM},
    {42, 6, 10, NUMBER_UNORM}, {48, 3, 11, NUMBER_UINT},  {51, 7, 12, NUMBER_UNORM}, {58, 3, 13, NUMBER_UINT},
    {61, 3, 14, NUMBER_UINT},  {64, 1, 1, NUMBER_SRGB},   {65, 1, 3, NUMBER_SRGB},   {66, 1, 10, NUMBER_SRGB},
    {68, 1, 16, NUMBER_UNORM}, {69, 1, 17, NUMBER_UNORM}, {70, 1, 18, NUMBER_UNORM}, {0},
};

struct format isa_format_of_number(unsigned generation, unsigned unified, unsigned selectors)
{
    for (const struct format_run *run = generation == 10 ? gfx10_runs : gfx11_runs; run->count; run++) {
        unsigned number = run->first_number + (unified - run->first);
        if (unified - run->first < run->count)
            return isa_format_of_pair(run->layout, number == NUMBER_SINT + 1 ? NUMBER_FLOAT : number, selectors);
    }
    return isa_format_of_pair(0, 0, selectors);
}

/* ---- One channel ---- */

static uint32_t decode_channel(const struct format *format, unsigned channel, uint32_t bits)
{
    unsigned width = format->widths[channel];
    int32_t as_signed = sign_extend(bits, width);
    double fraction = bits / (double)low_mask(width);

    switch (format->number) {
    case NUMBER_UINT:
        return bits;
    case NUMBER_SINT:
        return as_signed;
    case NUMBER_FLOAT:
        return width == 16 ? float_bits(half_to_float(bits)) : bits;
    case NUMBER_USCALED:
        return float_bits((float)bits);
    case NUMBER_SSCALED:
        return float_bits((float)as_signed);
    case NUMBER_SNORM:
        return float_bits((float)fmax(as_signed / (double)low_mask(width - 1), -1));
    default:
        if (format->number == NUMBER_SRGB && channel < 3)
            fraction = fraction <= 0.04045 ? fraction / 12.92 : pow((fraction + 0.055) / 1.055, 2.4);
        return float_bits((float)fraction);
    }
}

static uint32_t encode_channel(const struct format *format, unsigned channel, uint32_t component)
{
    unsigned width = format->widths[channel];
    int32_t most_signed = (int32_t)low_mask(width - 1);
    int32_t most = (int32_t)low_mask(width < 32 ? width : 31);
    float value = as_float(component);

    switch (format->number) {
    case NUMBER_UINT:
        return component < low_mask(width) ? component : (uint32_t)low_mask(width);
    case NUMBER_SINT:
        return (int32_t)fmax(fmin((int32_t)component, most_signed), -1.0 - most_signed);
    case NUMBER_FLOAT:
        return width == 16 ? isa_round_to_half(value, ROUND_NEAREST) : component;
    case NUMBER_USCALED:
        return isa_quantize(value, 1, 0, most);
    case NUMBER_SSCALED:
        return isa_quantize(value, 1, -1 - most_signed, most_signed);
    case NUMBER_SNORM:
        return isa_quantize(value, most_signed, -most_signed, most_signed);
    default:
        if (format->number == NUMBER_SRGB && channel < 3)
            value = value <= 0.0031308F ? value * 12.92F : 1.055F * powf(value, 1 / 2.4F) - 0.055F;
        return isa_quantize(value, most, 0, most);
    }
}

/* ---- One texel ---- */

static unsigned selector_of(const struct format *format, unsigned component)
{
    return field(format->selectors, 3 * component + 2, 3 * component);
}

static void decode_texel(const struct format *format, plane *words, plane *components, unsigned lane)
{
    uint32_t one = format_is_integer(format) ? 1 : float_bits(1);
    uint32_t choices[8] = {0, one, [SELECT_FIRST_CHANNEL + 3] = one};

    for (unsigned channel = 0, low = 0; channel < COMPONENTS && format->widths[channel];
         low += format->widths[channel++]) {
        uint32_t bits = words[low / 32][lane] >> low % 32 & low_mask(format->widths[channel]);
        choices[SELECT_FIRST_CHANNEL + channel] = decode_channel(format, channel, bits);
    }
    for (unsigned component = 0; component < COMPONENTS; component++)
        components[component][lane] = choices[selector_of(format, component)];
}

/* A channel takes the first component that a read would fill from it. */
static void encode_texel(const struct format *format, plane *components, plane *words, unsigned lane)
{
    for (unsigned channel = 0, low = 0; channel < COMPONENTS && format->widths[channel];
         low += format->widths[channel++]) {
        unsigned component = 0;
        while (component < COMPONENTS && selector_of(format, component) != SELECT_FIRST_CHANNEL + channel)
            component++;
        uint32_t bits = component < COMPONENTS ? encode_channel(format, channel, components[component][lane]) : 0;
        words[low / 32][lane] |= (bits & low_mask(format->widths[channel])) << low % 32;
    }
}

/* ---- Registers ---- */

/* Where the `position`th component that an instruction moves lies in its registers. */
static unsigned bit_position(const struct instruction *instruction, unsigned position)
{
    if (!instruction->memory.halves)
        return 32 * position;
    return 16 * (position + ((instruction->opcode->traits & TRAIT_HIGH_HALF) != 0));
}

void isa_deliver_components(struct wave *wave, const struct instruction *instruction, const struct format *format,
                            plane components[COMPONENTS])
{
    bool halves = instruction->memory.halves;
    unsigned position = 0;

    for (uint64_t wanted = instruction->memory.components; wanted; position++) {
        const uint32_t *values = components[take_lane(&wanted)];
        unsigned low = bit_position(instruction, position);
        uint32_t *result = wave->vgprs[instruction->result.index + low / 32];
        uint32_t written = low_mask(halves ? 16 : 32) << low % 32;
        uint32_t kept = !wave->target->has_sram_ecc || (position > 0 && low % 32) ? ~written : 0;

        for (uint64_t lanes = active_lanes(wave); lanes;) {
            unsigned lane = take_lane(&lanes);
            uint32_t value = halves && !format_is_integer(format)
                                 ? isa_round_to_half(as_float(values[lane]), ROUND_NEAREST)
                                 : values[lane];
            result[lane] = (value << low % 32 & written) | (result[lane] & kept);
        }
    }
}

static uint32_t widen_component(const struct format *format, uint32_t half)
{
    if (format_is_integer(format))
        return format->number == NUMBER_SINT ? (uint32_t)sign_extend(half, 16) : half & 0xffff;
    return float_bits(half_to_float(half));
}

static void collect_components(const struct wave *wave, const struct instruction *instruction,
                               const struct format *format, plane *components)
{
    unsigned position = 0;

    for (uint64_t given = instruction->memory.components; given; position++) {
        uint32_t *values = components[take_lane(&given)];
        unsigned low = bit_position(instruction, position);
        const uint32_t *data = wave->vgprs[instruction->sources[MEMORY_DATA].index + low / 32];

        for (unsigned lane = 0; lane < wave->lane_count; lane++)
            values[lane] = instruction->memory.halves ? widen_component(format, data[lane] >> low % 32) : data[lane];
    }
}

/* ---- Memory ---- */

static bool transfer_words(struct wave *wave, const struct instruction *instruction, const struct texels *texels,
                           plane *words)
{
    struct transfer transfer = {
        .kind = instruction->opcode->form == FORM_STORE ? ISA_ACCESS_WRITE : ISA_ACCESS_READ,
        .flags = instruction->memory.flags,
        .size = texels->format.bytes,
        .lanes = texels->lanes,
        .addresses = texels->addresses,
        .result = words,
        .data = words,
    };

    if (transfer.size == 0 && active_lanes(wave)) {
        isa_fault_illegal(wave, instruction, "its descriptor has a format that the virtual GPU lacks");
        return false;
    }
    return isa_transfer(wave, &transfer);
}

bool isa_read_texels(struct wave *wave, const struct instruction *instruction, const struct texels *texels,
                     plane components[COMPONENTS])
{
    plane words[COMPONENTS] = {0};

    if (!transfer_words(wave, instruction, texels, words))
        return false;
    for (uint64_t lanes = active_lanes(wave); lanes;)
        decode_texel(&texels->format, words, components, take_lane(&lanes));
    return true;
}

void isa_transfer_texels(struct wave *wave, const struct instruction *instruction, const struct texels *texels)
{
    plane components[COMPONENTS] = {0};
    plane words[COMPONENTS] = {0};

    if (instruction->opcode->form == FORM_LOAD) {
        if (isa_read_texels(wave, instruction, texels, components))
            isa_deliver_components(wave, instruction, &texels->format, components);
        return;
    }
    collect_components(wave, instruction, &texels->format, components);
    for (uint64_t lanes = texels->lanes; lanes;)
        encode_texel(&texels->format, components, words, take_lane(&lanes));
    transfer_words(wave, instruction, texels, words);
}
