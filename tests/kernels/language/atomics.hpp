// Every atomic, for each type and scope, on global and on shared memory.
#pragma once

#include "../fixture.hpp"

enum Slot {
    slot_add,
    slot_subtract,
    slot_least,
    slot_greatest,
    slot_and,
    slot_or,
    slot_xor,
    slot_swap,
    slot_exchange,
    slot_count
};

constexpr unsigned atomic_threads = 96;

// An exchange loses nothing: all that it returned, added to what it left, is all that was put in.
#define COMMON_ATOMICS(suffix)                                                                                         \
    atomicAdd##suffix(&slots[slot_add], value);                                                                        \
    if constexpr (can_exchange<T>)                                                                                     \
        atomicAdd##suffix(&slots[slot_add], atomicExch##suffix(&slots[slot_exchange], value));

#define ORDER_ATOMICS(suffix)                                                                                          \
    atomicMin##suffix(&slots[slot_least], value);                                                                      \
    atomicMax##suffix(&slots[slot_greatest], value);                                                                   \
    for (T assumed = 1, seen = 0; seen != assumed;) {                                                                  \
        assumed = seen;                                                                                                \
        seen = atomicCAS##suffix(&slots[slot_swap], assumed, assumed + value);                                         \
    }

#define BIT_ATOMICS(suffix)                                                                                            \
    atomicAnd##suffix(&slots[slot_and], value | 0x5555);                                                               \
    atomicOr##suffix(&slots[slot_or], value & 0x5555);                                                                 \
    atomicXor##suffix(&slots[slot_xor], value);

template <class T> constexpr bool is_integer = T(0.5) == 0;

#ifdef __HIP_PLATFORM_AMD__
template <class T> constexpr bool can_exchange = true;
template <class T> constexpr bool can_subtract = true;
template <class T> constexpr bool can_order = true;
#else
template <class T> constexpr bool can_exchange = sizeof(T) == 4 || is_integer<T>;
template <class T> constexpr bool can_subtract = sizeof(T) == 4 && is_integer<T>;
template <class T> constexpr bool can_order = is_integer<T>;
#endif

#define DEFINE_SCOPE(Name, suffix)                                                                                     \
    struct Name {                                                                                                      \
        template <class T> static __device__ void apply(T *slots, T value)                                             \
        {                                                                                                              \
            COMMON_ATOMICS(suffix)                                                                                     \
            if constexpr (can_subtract<T>)                                                                             \
                atomicSub##suffix(&slots[slot_subtract], value);                                                       \
            else                                                                                                       \
                atomicAdd##suffix(&slots[slot_subtract], -value);                                                      \
            if constexpr (can_order<T>) {                                                                              \
                ORDER_ATOMICS(suffix)                                                                                  \
            }                                                                                                          \
            if constexpr (is_integer<T>) {                                                                             \
                BIT_ATOMICS(suffix)                                                                                    \
            }                                                                                                          \
        }                                                                                                              \
    };

DEFINE_SCOPE(BlockScope, _block)
DEFINE_SCOPE(DeviceScope, )
DEFINE_SCOPE(SystemScope, _system)

// Four sets of slots: one for each scope in global memory, and one that is worked on in shared memory.
template <class T> __global__ void apply_atomics(const T *values, T *slots)
{
    __shared__ T shared_slots[slot_count];
    T *last_slots = slots + (3 * slot_count);
    T value = values[threadIdx.x];
    if (threadIdx.x < slot_count)
        shared_slots[threadIdx.x] = last_slots[threadIdx.x];
    __syncthreads();
    BlockScope::apply(slots, value);
    DeviceScope::apply(slots + slot_count, value);
    SystemScope::apply(slots + (2 * slot_count), value);
    DeviceScope::apply(shared_slots, value);
    __syncthreads();
    if (threadIdx.x < slot_count)
        last_slots[threadIdx.x] = shared_slots[threadIdx.x];
    __syncthreads();
    if (threadIdx.x < 4) {
        T *own = slots + (threadIdx.x * slot_count);
        own[slot_add] += own[slot_exchange];
        own[slot_exchange] = 0;
    }
}

template <class T> void apply_atomics_on_cpu(T *slots, T value)
{
    slots[slot_add] += can_exchange<T> ? 2 * value : value;
    slots[slot_subtract] -= value;
    if constexpr (can_order<T>) {
        slots[slot_least] = value < slots[slot_least] ? value : slots[slot_least];
        slots[slot_greatest] = value > slots[slot_greatest] ? value : slots[slot_greatest];
        slots[slot_swap] += value;
    }
    if constexpr (is_integer<T>) {
        slots[slot_and] &= value | 0x5555;
        slots[slot_or] |= value & 0x5555;
        slots[slot_xor] ^= value;
    }
}

// The values are whole and small enough for their sums to be exact in any order.
template <class T> void check_atomics(const char *type, double low, double high)
{
    Array<T> values(atomic_threads);
    Array<T> slots(4 * slot_count);
    HostArray<T> expected(slots.size());
    for (size_t i = 0; i < values.size(); i++)
        values[i] = static_cast<T>(floor(random_between(low, high)));
    for (size_t first = 0; first < slots.size(); first += slot_count) {
        slots[first + slot_least] = expected[first + slot_least] = static_cast<T>(high);
        slots[first + slot_and] = expected[first + slot_and] = static_cast<T>(0xffff);
        for (size_t i = 0; i < values.size(); i++)
            apply_atomics_on_cpu(&expected[first], values[i]);
    }
    apply_atomics<<<1, atomic_threads>>>(values.upload(), slots.upload());
    expect_equal(type, slots, expected);
}

TEST_CASE(atomics_32)
{
    check_atomics<int>("int", -1e6, 1e6);
    check_atomics<unsigned>("unsigned", 0, 4e9);
}

TEST_CASE(atomics_64)
{
    check_atomics<unsigned long long>("unsigned long long", 0, 1.8e19);
}

TEST_CASE(atomics_real)
{
    check_atomics<float>("float", -1e4, 1e4);
    check_atomics<double>("double", -1e12, 1e12);
}

__global__ void count_around(unsigned *counters)
{
    atomicInc(&counters[0], 9);
    atomicInc_block(&counters[1], 9);
    atomicInc_system(&counters[2], 9);
    atomicDec(&counters[3], 9);
    atomicDec_block(&counters[4], 9);
    atomicDec_system(&counters[5], 9);
}

TEST_CASE(atomic_counters)
{
    Array<unsigned> counters(6);
    HostArray<unsigned> expected(6);
    for (int i = 0; i < 6; i++)
        expected[i] = i < 3 ? 73 % 10 : 10 - (73 % 10);
    count_around<<<1, 73>>>(counters.upload());
    expect_equal("counters", counters, expected);
}
