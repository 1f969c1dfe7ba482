/*
 * Quick loads and stores, for a wave whose lanes all aim at one mapping or at LDS. Each handler checks every active
 * lane before it moves a byte, so it can still leave the whole instruction to the general handler, which also raises
 * faults.
 */
#include "../memory/buffer.h"
#include "quick.h"

/* A stretch of one mapping that 32-bit offsets can span. */
struct window {
    uint64_t base;
    uint8_t *host;
    uint32_t last; /* The largest offset at which the access fits. */
};

static const plane zeros PLANE_ALIGNED;

/* ---- What all spaces share ---- */

ISA_INLINE void call_loader(unsigned size, plane *registers, uint8_t *host, const uint32_t *offsets, uint64_t lanes)
{
    PER_BACKEND(isa_loaders)[size](registers, host, offsets, lanes);
    _mm256_zeroupper();
}

ISA_INLINE void call_storer(unsigned size, plane *registers, uint8_t *host, const uint32_t *offsets, uint64_t lanes)
{
    PER_BACKEND(isa_storers)[size](registers, host, offsets, lanes);
    _mm256_zeroupper();
}

/* A checker and the cache model need to see each access, which only the general handlers show them. */
ISA_INLINE bool is_unwatched(const struct wave *wave)
{
    return !wave->executor->host->observe_access && !wave->executor->host->resolve;
}

ISA_INLINE enum isa_access_kind kind_of(const struct instruction *instruction)
{
    return instruction->opcode->form == FORM_LOAD ? ISA_ACCESS_READ : ISA_ACCESS_WRITE;
}

ISA_INLINE bool find_window(struct wave *wave, const struct instruction *instruction, uint64_t address, uint64_t size,
                            struct window *window)
{
    const uint64_t reach = UINT64_C(1) << 31;
    const struct isa_mapping *mapping =
        find_mapping(wave->executor, tlb_key(instruction), address, kind_of(instruction));
    if (!mapping)
        return false;

    uint64_t skipped = address - mapping->base > reach ? address - mapping->base - reach : 0;
    uint64_t room = mapping->size - skipped < UINT32_MAX ? mapping->size - skipped : UINT32_MAX;
    *window = (struct window){mapping->base + skipped, (uint8_t *)mapping->host + skipped, (uint32_t)(room - size)};
    return room >= size;
}

/* Adds `addend` to each lane's 64-bit number, and returns the lanes whose sum exceeds `last`. */
ISA_INLINE uint64_t add_and_check(uint32_t *offsets, const uint32_t *low, const uint32_t *high, uint64_t addend,
                                  uint32_t last, unsigned lane_count)
{
    uint64_t outside = 0;

    for (size_t start = 0; start < lane_count; start += 32) {
        uint32_t bits = 0;
        for_each_chunk(32) {
            chunk sum = READ_CHUNK(low + start + first) + (uint32_t)addend;
            chunk top = READ_CHUNK(high + start + first) + (uint32_t)(addend >> 32) - (chunk)(sum < (uint32_t)addend);
            CHUNK_AT(offsets + start + first) = sum;
            bits |= (bits_where_above(top, (chunk){0}) | bits_where_above(sum, chunk_of_word(last))) << first;
        }
        outside |= (uint64_t)bits << start;
    }
    return outside;
}

/* The same with sums that wrap round at 32 bits. */
ISA_INLINE uint64_t add_words_and_check(uint32_t *offsets, const uint32_t *words, uint32_t addend, uint32_t last,
                                        unsigned lane_count)
{
    uint64_t outside = 0;

    for (size_t start = 0; start < lane_count; start += 32) {
        uint32_t bits = 0;
        for_each_chunk(32) {
            chunk sum = READ_CHUNK(words + start + first) + addend;
            CHUNK_AT(offsets + start + first) = sum;
            bits |= bits_where_above(sum, chunk_of_word(last)) << first;
        }
        outside |= (uint64_t)bits << start;
    }
    return outside;
}

/* For a load of a byte or two that extends its sign, or fills half of a register. */
static void place_small_load(struct wave *wave, const struct instruction *instruction, uint32_t *values)
{
    struct small_load small = describe_small_load(wave, instruction->opcode);
    uint32_t *result = wave->vgprs[instruction->result.index];
    unsigned halves = wave->lane_count / 32;

    for_each_lane(halves)
        values[lane] = small_load_result(small, values[lane], result[lane]);
    merge_lanes(result, values, active_lanes(wave), halves);
}

/* Moves the data of `lanes`. A load gives zeros to the lanes in `zeroed`. */
ISA_INLINE void move(struct wave *wave, const struct instruction *instruction, uint8_t *host, const uint32_t *offsets,
                     uint64_t lanes, uint64_t zeroed)
{
    const struct opcode *opcode = instruction->opcode;
    bool is_small = opcode->traits & (TRAIT_SIGNED | TRAIT_LOW_HALF | TRAIT_HIGH_HALF);
    plane spare PLANE_ALIGNED;

    if (opcode->form == FORM_LOAD) {
        plane *result = is_small ? &spare : &wave->vgprs[instruction->result.index];
        if (is_small)
            fill_lanes(spare, 0, 2);
        call_loader(opcode->size, result, host, offsets, lanes);
        for (unsigned word = 0; zeroed && word < instruction->result.words; word++)
            merge_lanes(result[word], zeros, zeroed, wave->lane_count / 32);
        if (is_small)
            place_small_load(wave, instruction, spare);
        return;
    }
    plane *data = &wave->vgprs[instruction->sources[MEMORY_DATA].index];
    if (opcode->traits & TRAIT_HIGH_HALF) {
        for_each_lane(2)
            spare[lane] = data[0][lane] >> 16;
        data = &spare;
    }
    call_storer(opcode->size, data, host, offsets, lanes);
}

ISA_INLINE bool find_lds(const struct wave *wave, unsigned size, uint64_t base, struct window *window)
{
    *window = (struct window){base, wave->group->lds, wave->group->lds_bytes - size};
    return wave->group->lds_bytes >= size;
}

/* ---- Each space. These return false, having changed nothing, when the general handler is needed. ---- */

/* A lane's offset in its private bytes is its word plus `addend`. When all are the same, each register is one row. */
static bool try_scratch(struct wave *wave, const struct instruction *instruction, uint64_t base, const uint32_t *words,
                        uint32_t addend)
{
    uint64_t lanes = active_lanes(wave);
    unsigned size = instruction->opcode->size;
    unsigned halves = wave->lane_count / 32;
    uint32_t common = words[first_active_lane(wave)];
    uint32_t offset = common + addend;
    uint64_t row_bytes = 4 * (uint64_t)wave->lane_count;
    uint64_t start = base + (uint64_t)((int32_t)offset >> 2) * row_bytes;
    uint64_t bytes = size / 4 * row_bytes;
    uint64_t wave_bytes = scratch_bytes_of_wave(wave);
    plane differences PLANE_ALIGNED;
    struct window window;

    if ((size | offset) % 4 || bytes > wave_bytes || start - wave->scratch_base > wave_bytes - bytes ||
        (add_words_and_check(differences, words, -common, 0, wave->lane_count) & lanes) ||
        !find_window(wave, instruction, start, bytes, &window) || start - window.base > window.last)
        return false;

    uint32_t *row = (uint32_t *)(window.host + (start - window.base));
    for (unsigned word = 0; word < size / 4; word++, row += wave->lane_count) {
        if (instruction->opcode->form == FORM_LOAD)
            merge_lanes(wave->vgprs[instruction->result.index + word], row, lanes, halves);
        else
            merge_lanes(row, wave->vgprs[instruction->sources[MEMORY_DATA].index + word], lanes, halves);
    }
    return true;
}

ISA_INLINE bool try_flat(struct wave *wave, const struct instruction *instruction)
{
    const struct operand *vector = &instruction->sources[MEMORY_ADDRESS];
    const uint32_t *low = vector->words ? wave->vgprs[vector->index] : zeros;
    const uint32_t *high = vector->words == 2 ? low + LANES : zeros;
    uint64_t base = read_scalar(wave, &instruction->sources[MEMORY_BASE]) + (uint64_t)instruction->immediate;
    unsigned leader = first_active_lane(wave);
    uint64_t address = base + join_words(low[leader], high[leader]);
    const struct isa_launch *launch = &wave->group->dispatch->launch;
    bool is_flat = instruction->encoding == ENCODING_FLAT;
    unsigned size = instruction->opcode->size;
    plane offsets PLANE_ALIGNED;
    struct window window;

    order_load(instruction);
    if (instruction->encoding == ENCODING_SCRATCH)
        return try_scratch(wave, instruction, flat_scratch_base(wave), low, (uint32_t)base);
    if (is_flat && address >> 32 == launch->scratch_aperture_high) {
        uint64_t aperture = join_words(0, launch->scratch_aperture_high);
        return !(add_and_check(offsets, low, high, base - aperture, UINT32_MAX, wave->lane_count) &
                 active_lanes(wave)) &&
               try_scratch(wave, instruction, flat_scratch_base(wave), offsets, 0);
    }
    bool found = is_flat && address >> 32 == launch->lds_aperture_high
                     ? find_lds(wave, size, join_words(0, launch->lds_aperture_high), &window)
                     : find_window(wave, instruction, address, size, &window);
    if (!found ||
        (add_and_check(offsets, low, high, base - window.base, window.last, wave->lane_count) & active_lanes(wave)))
        return false;
    move(wave, instruction, window.host, offsets, active_lanes(wave), 0);
    return true;
}

/* The lanes for which `size` bytes at the offset in `words` lie within `room` bytes. */
ISA_INLINE uint64_t lanes_that_fit(const struct wave *wave, const uint32_t *words, unsigned size, int64_t room)
{
    plane unused PLANE_ALIGNED;
    return room < size ? 0 : ~add_words_and_check(unused, words, 0, room - size, wave->lane_count);
}

/* For an access that crosses the end of its buffer, where each word is in range or not by itself. */
static void move_by_word(struct wave *wave, const struct instruction *instruction, uint8_t *host,
                         const uint32_t *offsets, const uint32_t *words, int64_t room)
{
    size_t count = instruction->opcode->size / 4;
    uint64_t lanes[MAX_LANE_WORDS];

    /* A load may overwrite `words`, so all the checks come first. */
    for (size_t word = 0; word < count; word++)
        lanes[word] = active_lanes(wave) & lanes_that_fit(wave, words, 4 * word + 4, room);
    for (size_t word = 0; word < count; word++) {
        if (instruction->opcode->form == FORM_STORE) {
            call_storer(4, &wave->vgprs[instruction->sources[MEMORY_DATA].index + word], host + 4 * word, offsets,
                        lanes[word]);
            continue;
        }
        plane *result = &wave->vgprs[instruction->result.index + word];
        call_loader(4, result, host + 4 * word, offsets, lanes[word]);
        merge_lanes(*result, zeros, active_lanes(wave) & ~lanes[word], wave->lane_count / 32);
    }
}

/* For scratch, and for a buffer of plain bytes. */
ISA_INLINE bool try_buffer(struct wave *wave, const struct instruction *instruction)
{
    struct buffer buffer = read_buffer_descriptor(wave, instruction);
    const uint32_t *words = buffer_offsets(wave, instruction);
    unsigned size = instruction->opcode->size;
    int64_t room = (int64_t)buffer.records - buffer.scalar_offset - instruction->immediate;
    plane offsets PLANE_ALIGNED;
    struct window window = {0};

    order_load(instruction);
    if (buffer_is_scratch(wave, instruction, &buffer))
        return try_scratch(wave, instruction, buffer.base, words, instruction->immediate);
    if (buffer.check != CHECK_BYTES || buffer.index_stride || buffer.adds_lane)
        return false;

    uint64_t lanes = active_lanes(wave);
    uint64_t whole = lanes & lanes_that_fit(wave, words, size, room);
    uint64_t begun = whole == lanes || size <= 4 ? whole : lanes & lanes_that_fit(wave, words, 4, room);
    uint64_t base = buffer.base + instruction->immediate;
    if (begun && (!find_window(wave, instruction, base + words[__builtin_ctzll(begun)], size, &window) ||
                  (add_and_check(offsets, words, zeros, base - window.base, window.last, wave->lane_count) & begun)))
        return false;
    if (begun == whole)
        move(wave, instruction, window.host, offsets, whole, lanes & ~whole);
    else
        move_by_word(wave, instruction, window.host, offsets, words, room);
    return true;
}

ISA_INLINE bool try_lds(struct wave *wave, const struct instruction *instruction)
{
    const uint32_t *words = wave->vgprs[instruction->sources[MEMORY_ADDRESS].index];
    plane offsets PLANE_ALIGNED;
    struct window window;

    if (!find_lds(wave, instruction->opcode->size, 0, &window) ||
        (add_words_and_check(offsets, words, instruction->immediate, window.last, wave->lane_count) &
         active_lanes(wave)))
        return false;
    move(wave, instruction, window.host, offsets, active_lanes(wave), 0);
    return true;
}

ISA_INLINE bool try_two_in_lds(struct wave *wave, const struct instruction *instruction)
{
    const uint32_t *words = wave->vgprs[instruction->sources[MEMORY_ADDRESS].index];
    unsigned size = instruction->opcode->size;
    uint32_t unit = size * (instruction->opcode->traits & TRAIT_STRIDE_64 ? 64 : 1);
    uint64_t lanes = active_lanes(wave);
    plane offsets[2] PLANE_ALIGNED;
    struct window window;

    if (!find_lds(wave, size, 0, &window))
        return false;
    for (unsigned i = 0; i < 2; i++) {
        uint32_t addend = field(instruction->immediate, 8 * i + 7, 8 * i) * unit;
        if (add_words_and_check(offsets[i], words, addend, window.last, wave->lane_count) & lanes)
            return false;
    }
    if (instruction->opcode->form == FORM_LOAD) {
        call_loader(size, &wave->vgprs[instruction->result.index], window.host, offsets[0], lanes);
        call_loader(size, &wave->vgprs[instruction->result.index + size / 4], window.host, offsets[1], lanes);
    } else {
        call_storer(size, &wave->vgprs[instruction->sources[MEMORY_DATA].index], window.host, offsets[0], lanes);
        call_storer(size, &wave->vgprs[instruction->sources[MEMORY_SECOND_DATA].index], window.host, offsets[1], lanes);
    }
    return true;
}

ISA_INLINE bool try_scalar_load(struct wave *wave, const struct instruction *instruction)
{
    uint64_t address = (read_scalar(wave, &instruction->sources[MEMORY_BASE]) + instruction->immediate +
                        (uint32_t)read_scalar(wave, &instruction->sources[MEMORY_OFFSET])) &
                       ~UINT64_C(3);
    unsigned size = instruction->opcode->size;
    struct window window;

    order_load(instruction);
    if (!find_window(wave, instruction, address, size, &window) || address - window.base > window.last)
        return false;
    copy_whole(&wave->sgprs[instruction->result.index], window.host + (address - window.base), size);
    return true;
}

/* ---- Handlers ---- */

/* A vector instruction with no active lane touches nothing. */
#define HANDLER(name, attempt, needs_lanes)                                                                            \
    static void name(struct wave *wave, const struct instruction *instruction)                                         \
    {                                                                                                                  \
        if ((!(needs_lanes) || active_lanes(wave)) && !(is_unwatched(wave) && attempt(wave, instruction)))             \
            instruction->opcode->run(wave, instruction);                                                               \
    }
HANDLER(run_flat, try_flat, true)
HANDLER(run_buffer, try_buffer, true)
HANDLER(run_lds, try_lds, true)
HANDLER(run_two_in_lds, try_two_in_lds, true)
HANDLER(run_scalar_load, try_scalar_load, false)

instruction_handler *PER_BACKEND(isa_quick_access)(const struct instruction *instruction)
{
    const struct opcode *opcode = instruction->opcode;

    if ((opcode->form != FORM_LOAD && opcode->form != FORM_STORE) || instruction->memory.to_lds ||
        (opcode->traits & TRAIT_BY_LANE))
        return NULL;
    if (instruction->run == isa_run_flat)
        return run_flat;
    if (instruction->run == isa_run_lds)
        return opcode->traits & TRAIT_TWO ? run_two_in_lds : run_lds;
    if (instruction->run == isa_run_buffer && !instruction->memory.has_index && instruction->immediate >= 0)
        return run_buffer;
    if (instruction->run == isa_run_scalar_memory && opcode->form == FORM_LOAD && !opcode->traits && opcode->size >= 4)
        return run_scalar_load;
    return NULL;
}
