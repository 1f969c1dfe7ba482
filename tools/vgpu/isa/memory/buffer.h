/* Buffer descriptors, as an instruction reads them from four scalar registers. */
#ifndef VGPU_ISA_BUFFER_H
#define VGPU_ISA_BUFFER_H

#include "memory.h"

/* As descriptors number them from gfx10 on. gfx9 implies one by the instruction and the stride. */
enum range_check {
    CHECK_INDEX_AND_OFFSET,
    CHECK_INDEX,
    CHECK_NOT_EMPTY,
    CHECK_BYTES,
};

struct buffer {
    uint64_t base; /* With the scalar offset. */
    uint32_t scalar_offset;
    uint32_t stride;
    uint32_t records;
    uint32_t index_stride;  /* 0 unless swizzled. */
    uint32_t element_bytes; /* How many bytes of a record a swizzled buffer keeps together. */
    bool adds_lane;
    enum range_check check;
};

ISA_INLINE struct buffer read_buffer_descriptor(const struct wave *wave, const struct instruction *instruction)
{
    const uint32_t *words = &wave->sgprs[instruction->sources[MEMORY_BASE].index];
    /* From gfx11 on, two bits give the size of a swizzled element. */
    unsigned swizzle = wave->target->generation >= 11 ? field(words[1], 31, 30) : bit(words[1], 31);
    struct buffer buffer = {
        .scalar_offset = (uint32_t)read_scalar(wave, &instruction->sources[MEMORY_OFFSET]),
        .stride = field(words[1], 29, 16),
        .records = words[2],
        .index_stride = swizzle ? 8U << field(words[3], 22, 21) : 0,
        .element_bytes = 2U << swizzle,
        .adds_lane = bit(words[3], 23),
        .check = field(words[3], 29, 28),
    };

    buffer.base = join_words(words[0], words[1] & 0xffff) + buffer.scalar_offset;
    if (wave->target->generation == 9)
        buffer.check = buffer.stride && instruction->memory.has_index ? CHECK_INDEX : CHECK_BYTES;
    if (buffer.check == CHECK_BYTES && buffer.stride && buffer.index_stride)
        buffer.check = CHECK_INDEX_AND_OFFSET;
    return buffer;
}

ISA_INLINE bool buffer_is_scratch(const struct wave *wave, const struct instruction *instruction,
                                  const struct buffer *buffer)
{
    return buffer->adds_lane && buffer->index_stride == wave->lane_count && !instruction->memory.has_index;
}

ISA_INLINE const uint32_t *buffer_offsets(const struct wave *wave, const struct instruction *instruction)
{
    static const plane zeros;
    unsigned index = instruction->sources[MEMORY_ADDRESS].index + instruction->memory.has_index;
    return instruction->memory.has_offset ? wave->vgprs[index] : zeros;
}

#endif
