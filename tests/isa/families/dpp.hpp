// Each control of DPP, on a move. A lane with no source keeps its value, or with bound_ctrl gets 0.
#pragma once

#include "lanes.hpp"

inline unsigned from_lane(const Lanes &in, int lane, int source, bool exists = true)
{
    return exists ? in.a[source] : in.c[lane];
}

inline int in_row(int lane, int column)
{
    return (lane / 16 * 16) + ((column + 16) % 16);
}

#define DPP(target, name, control, ...)                                                                                \
    INSTRUCTION(target, dpp_##name, "v_mov_b32_dpp %0, %1 " control, from_lane(in, lane, __VA_ARGS__))
DPP(both, quad_perm, "quad_perm:[1,2,3,0]", (lane / 4 * 4) + ((lane + 1) % 4))
DPP(both, row_shl, "row_shl:3", lane + 3, lane % 16 < 13)
DPP(both, row_shr, "row_shr:5", lane - 5, lane % 16 >= 5)
DPP(both, row_ror, "row_ror:7", in_row(lane, (lane % 16) - 7))
DPP(both, row_mirror, "row_mirror", in_row(lane, 15 - (lane % 16)))
DPP(both, row_half_mirror, "row_half_mirror", (lane / 8 * 8) + 7 - (lane % 8))
DPP(both, masks, "quad_perm:[0,1,2,3] row_mask:0x6 bank_mask:0x9", lane,
    (lane / 16 == 1 || lane / 16 == 2) && (lane % 16 < 4 || lane % 16 >= 12))
DPP(gfx90a, wave_shl, "wave_shl:1", lane + 1, lane < 63)
DPP(gfx90a, wave_shr, "wave_shr:1", lane - 1, lane > 0)
DPP(gfx90a, wave_rol, "wave_rol:1", (lane + 1) % 64)
DPP(gfx90a, wave_ror, "wave_ror:1", (lane + 63) % 64)
DPP(gfx90a, row_bcast_15, "row_bcast:15 row_mask:0xe", (lane / 16 * 16) - 1, lane >= 16)
DPP(gfx90a, row_bcast_31, "row_bcast:31 row_mask:0xc", 31, lane >= 32)
DPP(gfx90a, row_newbcast, "row_newbcast:9", in_row(lane, 9))
DPP(gfx1030, row_share, "row_share:9", in_row(lane, 9))
DPP(gfx1030, row_xmask, "row_xmask:6", lane ^ 6)
DPP(gfx1030, eight, "dpp8:[3,4,5,6,7,0,1,2]", (lane / 8 * 8) + ((lane + 3) % 8))
INSTRUCTION(both, dpp_bound_ctrl, "v_mov_b32_dpp %0, %1 row_shr:2 bound_ctrl:1", lane % 16 >= 2 ? in.a[lane - 2] : 0)
