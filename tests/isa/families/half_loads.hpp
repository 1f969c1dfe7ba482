// Loads into one half of a register. The other half stays on gfx1030, and is cleared under gfx90a's SRAM ECC.
#pragma once

#include "lanes.hpp"

template <class Loaded> unsigned after_half_load(const Lanes &in, int lane, bool high)
{
    unsigned half = static_cast<unsigned short>(static_cast<Loaded>(in.a[lane]));
    unsigned old = wave_size() == 64 ? 0 : in.c[lane];
    return high ? half << 16 | (old & 0xffff) : half | (old & 0xffff0000);
}

__device__ inline unsigned copy_to_lds(unsigned value)
{
    __shared__ unsigned words[64];
    words[threadIdx.x] = value;
    return static_cast<unsigned>(reinterpret_cast<size_t>(&words[threadIdx.x]));
}

#define HALF_LOAD(name, operands, address, Loaded, high)                                                               \
    LANE_CASE(both_##name,                                                                                             \
              ON_both(asm volatile(#name " %0, %1" operands "\ns_waitcnt 0" : "+v"(c) : "v"(address) : "memory")),     \
              after_half_load<Loaded>(in, lane, high))
#define HALF_LOADS(name, operands, address, Loaded)                                                                    \
    HALF_LOAD(name##_d16, operands, address, Loaded, false)                                                            \
    HALF_LOAD(name##_d16_hi, operands, address, Loaded, true)
#define HALF_LOADS_EVERYWHERE(name, lds_name, Loaded)                                                                  \
    HALF_LOADS(global_load_##name, ", off", &in->a[threadIdx.x], Loaded)                                               \
    HALF_LOADS(flat_load_##name, "", &in->a[threadIdx.x], Loaded)                                                      \
    HALF_LOADS(ds_read_##lds_name, "", copy_to_lds(a), Loaded)

HALF_LOADS_EVERYWHERE(ubyte, u8, unsigned char)
HALF_LOADS_EVERYWHERE(sbyte, i8, signed char)
HALF_LOADS_EVERYWHERE(short, u16, unsigned short)
