/* Access through a buffer descriptor. Out of its range, a load gives 0 and a store is dropped. */
#include "buffer.h"
#include "format.h"

ISA_INLINE bool in_range(const struct buffer *buffer, uint64_t index, uint64_t end)
{
    switch (buffer->check) {
    case CHECK_INDEX_AND_OFFSET:
        return index < buffer->records && end <= buffer->stride;
    case CHECK_INDEX:
        return index < buffer->records;
    case CHECK_NOT_EMPTY:
        return buffer->records != 0;
    default:
        return index * buffer->stride + end + buffer->scalar_offset <= buffer->records;
    }
}

/* Addresses of the `size` bytes that lie `skipped` bytes into each lane's access. Returns the lanes in range. */
static uint64_t compute_addresses(const struct wave *wave, const struct instruction *instruction,
                                  const struct buffer *buffer, unsigned skipped, unsigned size,
                                  uint64_t *restrict addresses)
{
    const uint32_t *indices = wave->vgprs[instruction->sources[MEMORY_ADDRESS].index];
    const uint32_t *offsets = buffer_offsets(wave, instruction);
    uint64_t lanes = 0;

    for (unsigned lane = 0; lane < wave->lane_count; lane++) {
        uint64_t index = (instruction->memory.has_index ? indices[lane] : 0) + (buffer->adds_lane ? lane : 0);
        uint64_t offset = (uint64_t)offsets[lane] + instruction->immediate + skipped;
        uint64_t place = index * buffer->stride + offset;

        if (buffer->index_stride)
            place = (index / buffer->index_stride * buffer->stride + offset - offset % buffer->element_bytes) *
                        buffer->index_stride +
                    index % buffer->index_stride * buffer->element_bytes + offset % buffer->element_bytes;
        addresses[lane] = buffer->base + place;
        lanes |= (uint64_t)in_range(buffer, index, offset + size) << lane;
    }
    return lanes;
}

/* Each word is checked by itself. All addresses come first, since a load may overwrite the registers that they use. */
static bool transfer_by_word(struct wave *wave, const struct instruction *instruction, const struct buffer *buffer,
                             struct transfer transfer)
{
    uint64_t addresses[4][LANES];
    uint64_t lanes[4];
    unsigned words = transfer.size / 4;

    for (unsigned word = 0; word < words; word++)
        lanes[word] = compute_addresses(wave, instruction, buffer, 4 * word, 4, addresses[word]);
    transfer.size = 4;
    for (unsigned word = 0; word < words; word++) {
        transfer.addresses = addresses[word];
        if (!isa_transfer_in_range(wave, transfer, lanes[word]))
            return false;
        next_word(&transfer);
    }
    return true;
}

void isa_run_buffer(struct wave *wave, const struct instruction *instruction)
{
    struct buffer buffer = read_buffer_descriptor(wave, instruction);
    uint64_t addresses[LANES];
    plane spare[MAX_LANE_WORDS];
    struct transfer transfer = isa_start_transfer(wave, instruction, spare);
    bool done = false;

    order_load(instruction);
    transfer.addresses = addresses;
    if (buffer_is_scratch(wave, instruction, &buffer)) {
        const uint32_t *offsets = buffer_offsets(wave, instruction);
        for (unsigned lane = 0; lane < LANES; lane++)
            addresses[lane] = offsets[lane] + instruction->immediate;
        done = isa_transfer_scratch(wave, &transfer, buffer.base);
    } else {
        uint64_t lanes = compute_addresses(wave, instruction, &buffer, 0, transfer.size, addresses);
        bool whole = transfer.size <= 4 || transfer.kind == ISA_ACCESS_ATOMIC ||
                     !(buffer.index_stride || (transfer.lanes & ~lanes));
        done = whole ? isa_transfer_in_range(wave, transfer, lanes)
                     : transfer_by_word(wave, instruction, &buffer, transfer);
    }
    if (done)
        isa_finish_load(wave, instruction, spare);
}

/* MTBUF names its format; the other instructions take the descriptor's. */
static struct format buffer_format(const struct wave *wave, const struct instruction *instruction)
{
    uint32_t word = wave->sgprs[instruction->sources[MEMORY_BASE].index + 3];
    bool typed = instruction->encoding == ENCODING_MTBUF;
    unsigned named = instruction->memory.format;
    unsigned generation = wave->target->generation;

    if (generation >= 10)
        return isa_format_of_number(generation, typed ? named : field(word, generation == 10 ? 18 : 17, 12),
                                    typed ? SELECTORS_IDENTITY : field(word, 11, 0));
    if (typed)
        return isa_format_of_pair(field(named, 3, 0), field(named, 6, 4), SELECTORS_IDENTITY);
    return isa_format_of_pair(field(word, 18, 15), field(word, 14, 12), field(word, 11, 0));
}

void isa_run_buffer_format(struct wave *wave, const struct instruction *instruction)
{
    struct buffer buffer = read_buffer_descriptor(wave, instruction);
    struct texels texels = {.format = buffer_format(wave, instruction)};

    texels.lanes =
        active_lanes(wave) & compute_addresses(wave, instruction, &buffer, 0, texels.format.bytes, texels.addresses);
    isa_transfer_texels(wave, instruction, &texels);
}
