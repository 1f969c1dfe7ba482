/* Read-modify-write operations. They are atomic on the host too, as other threads and the program share the memory. */
#include "../half.h"
#include "memory.h"

#include <math.h>

static double to_real(uint64_t bits, unsigned size)
{
    return size == 8 ? as_double(bits) : as_float((uint32_t)bits);
}

static int64_t to_signed(uint64_t bits, unsigned size)
{
    return size == 8 ? (int64_t)bits : (int32_t)bits;
}

static uint32_t add_halves(uint32_t a, uint32_t b)
{
    return isa_round_to_half(half_to_float(a) + half_to_float(b), ROUND_NEAREST);
}

static uint32_t add_bf16(uint32_t a, uint32_t b)
{
    return round_to_bf16(bf16_to_float(a) + bf16_to_float(b));
}

static uint64_t combine_floats(enum atomic_operation operation, unsigned size, uint64_t old, uint64_t data,
                               uint64_t second)
{
    double current = to_real(old, size);
    double value = to_real(data, size);

    switch (operation) {
    case ATOMIC_FADD:
        return size == 8 ? double_bits(current + value) : float_bits((float)(current + value));
    case ATOMIC_FMIN:
        return value < current || isnan(current) || (value == current && signbit(value)) ? data : old;
    case ATOMIC_FMAX:
        return value > current || isnan(current) || (value == current && !signbit(value)) ? data : old;
    case ATOMIC_FCMPSWAP:
        return current == to_real(second, size) ? data : old;
    case ATOMIC_PACKED_BF16_ADD:
        return add_bf16(old, data) | add_bf16(old >> 16, data >> 16) << 16;
    default:
        return add_halves(old, data) | add_halves(old >> 16, data >> 16) << 16;
    }
}

static uint64_t choose(bool condition, uint64_t if_true, uint64_t if_false)
{
    return condition ? if_true : if_false;
}

static uint64_t combine(enum atomic_operation operation, unsigned size, uint64_t old, uint64_t data, uint64_t second)
{
    switch (operation) {
    case ATOMIC_SWAP:
        return data;
    case ATOMIC_ADD:
        return old + data;
    case ATOMIC_SUB:
        return old - data;
    case ATOMIC_REVERSE_SUB:
        return data - old;
    case ATOMIC_CLAMPED_SUB:
        return choose(old > data, old - data, 0);
    case ATOMIC_CONDITIONAL_SUB:
        return choose(old >= data, old - data, old);
    case ATOMIC_SMIN:
        return choose(to_signed(data, size) < to_signed(old, size), data, old);
    case ATOMIC_UMIN:
        return choose(data < old, data, old);
    case ATOMIC_SMAX:
        return choose(to_signed(data, size) > to_signed(old, size), data, old);
    case ATOMIC_UMAX:
        return choose(data > old, data, old);
    case ATOMIC_AND:
        return old & data;
    case ATOMIC_OR:
        return old | data;
    case ATOMIC_XOR:
        return old ^ data;
    case ATOMIC_INC:
        return choose(old >= data, 0, old + 1);
    case ATOMIC_DEC:
        return choose(old == 0 || old > data, data, old - 1);
    case ATOMIC_CMPSWAP:
        return choose(old == second, data, old);
    case ATOMIC_MASK_OR:
        return (old & ~data) | second;
    case ATOMIC_WRAP:
        return choose(old >= data, old - data, old + second);
    default:
        return combine_floats(operation, size, old, data, second);
    }
}

uint64_t isa_apply_atomic_in_lds(void *memory, enum atomic_operation operation, unsigned size, uint64_t data,
                                 uint64_t second)
{
    uint32_t *words = memory;
    uint64_t old = join_words(words[0], size == 8 ? words[1] : 0);
    uint64_t combined = combine(operation, size, old, data, second);

    words[0] = (uint32_t)combined;
    if (size == 8)
        words[1] = combined >> 32;
    return old;
}

uint64_t isa_apply_atomic(void *memory, enum atomic_operation operation, unsigned size, uint64_t data, uint64_t second)
{
    if (size == 8) {
        _Atomic uint64_t *wide = memory;
        uint64_t old = atomic_load(wide);
        while (!atomic_compare_exchange_weak(wide, &old, combine(operation, size, old, data, second)))
            continue;
        return old;
    }

    _Atomic uint32_t *word = memory;
    if (operation == ATOMIC_ADD)
        return atomic_fetch_add(word, (uint32_t)data);

    uint32_t old = atomic_load(word);
    while (!atomic_compare_exchange_weak(word, &old, (uint32_t)combine(operation, size, old, data, second)))
        continue;
    return old;
}
