/* Texel formats: between the bits in memory and the four components that typed buffers and images give a kernel. */
#ifndef VGPU_ISA_FORMAT_H
#define VGPU_ISA_FORMAT_H

#include "memory.h"

#define COMPONENTS 4
/* Component N is channel N. */
#define SELECTORS_IDENTITY 07654

/* As gfx9's descriptors number them. */
enum number_format {
    NUMBER_UNORM,
    NUMBER_SNORM,
    NUMBER_USCALED,
    NUMBER_SSCALED,
    NUMBER_UINT,
    NUMBER_SINT,
    NUMBER_FLOAT = 7,
    NUMBER_SRGB = 9,
};

struct format {
    const uint8_t *widths; /* Of each channel, from the lowest bits up. */
    unsigned bytes;        /* 0 for a format that the virtual GPU does not have. */
    enum number_format number;
    unsigned selectors; /* Three bits for each component: 0, 1, or 4 plus a channel. */
};

/* gfx9 names a layout and a number format; later generations have one number for the pair. */
struct format isa_format_of_pair(unsigned layout, unsigned number, unsigned selectors);
struct format isa_format_of_number(unsigned generation, unsigned unified, unsigned selectors);

ISA_INLINE bool format_is_integer(const struct format *format)
{
    return format->number == NUMBER_UINT || format->number == NUMBER_SINT;
}

/* Which texel each lane accesses. */
struct texels {
    struct format format;
    uint64_t lanes; /* The active lanes that are in range. */
    uint64_t addresses[LANES];
};

/* Reads each lane's texel. A lane that is not in `texels` gets the components of a texel of zeros. */
bool isa_read_texels(struct wave *wave, const struct instruction *instruction, const struct texels *texels,
                     plane components[COMPONENTS]);
/* Writes the components that `memory.components` names to the instruction's result, as halves if it asks for that. */
void isa_deliver_components(struct wave *wave, const struct instruction *instruction, const struct format *format,
                            plane components[COMPONENTS]);
/* The whole of a typed load or store, once its addresses are known. */
void isa_transfer_texels(struct wave *wave, const struct instruction *instruction, const struct texels *texels);

#endif
