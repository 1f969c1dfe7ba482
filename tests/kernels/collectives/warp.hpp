// Match and reduce: over a whole warp, over scattered lanes, and over several sets of lanes at once.
#pragma once

#include "lanes.hpp"

__global__ void match_and_reduce(const unsigned *values, unsigned long long *out)
{
    unsigned value = values[threadIdx.x];
    auto everyone = __activemask();
    decltype(everyone) peers = __match_any_sync(everyone, value % 3);
    int all_same = 0;
    out += 12 * threadIdx.x;
    *out++ = peers;
    *out++ = __match_any_sync(peers, (value & 16ULL) << 32);
    *out++ = __match_all_sync(peers, value % 3, &all_same);
    *out++ = all_same;
    *out++ = __match_all_sync(everyone, value, &all_same);
    *out++ = all_same;
    *out++ = __reduce_add_sync(everyone, value);
    *out++ = __reduce_add_sync(peers, value);
    *out++ = __reduce_min_sync(peers, static_cast<int>(value));
    *out++ = __reduce_max_sync(peers, value);
    *out++ = __reduce_and_sync(peers, value | (value >> 1) | (value >> 2) | (value >> 3));
    if (value % 3 == 1)
        *out = __reduce_xor_sync(peers, value) + __reduce_or_sync(peers, 1U << (value % 32));
}

TEST_CASE(warp_match_and_reduce)
{
    check_lanes(match_and_reduce, 12, [](Lane lane, unsigned long long *out) {
        const unsigned *values = lane.values;
        unsigned value = values[lane.thread], total = 0, sum = 0, most = 0, common = ~0U, parity = 0, seen = 0;
        int lowest = INT32_MAX;
        out[0] = out[2] = lane.where([&](unsigned other) {
            unsigned v = values[other];
            total += v;
            if (v % 3 != value % 3)
                return false;
            sum += v, parity ^= v, seen |= 1U << (v % 32), common &= v | (v >> 1) | (v >> 2) | (v >> 3);
            most = v > most ? v : most;
            lowest = static_cast<int>(v) < lowest ? static_cast<int>(v) : lowest;
            return true;
        });
        out[1] = out[0] & lane.where([&](unsigned other) { return ((values[other] ^ value) & 16) == 0; });
        out[3] = 1;
        out[6] = total, out[7] = sum, out[8] = lowest, out[9] = most, out[10] = common;
        out[11] = value % 3 == 1 ? parity + seen : 0;
    });
}
