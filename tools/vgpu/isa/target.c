/* The description of each target. A generic target's code runs on each of its members, so it needs none of its own. */
#include "target.h"

#define OPCODE(encoding, number, name) {OPCODE_KEY(ENCODING_##encoding, number), #name, ""},
#define RENAMED(encoding, number, name, meaning) {OPCODE_KEY(ENCODING_##encoding, number), #name, #meaning},
#define REMOVED(encoding, number) {OPCODE_KEY(ENCODING_##encoding, number), "", ""},
#define TABLE(rows) {rows, ISA_COUNT(rows)}

/* ---- CDNA 2, 3 and 4 ---- */

static const struct opcode_row gfx9_rows[] = {
#include "opcodes/gfx9/compare.def"
#include "opcodes/gfx9/memory.def"
#include "opcodes/gfx9/scalar.def"
#include "opcodes/gfx9/vector.def"
};

static const struct opcode_row gfx90a_rows[] = {
#include "opcodes/gfx9/gfx90a.def"
};

static const struct opcode_row gfx942_rows[] = {
#include "opcodes/gfx9/gfx942.def"
};

static const struct opcode_row gfx950_rows[] = {
#include "opcodes/gfx9/gfx950.def"
};

#define GFX9_REGISTERS                                                                                                 \
    [1] = REGISTER_MODE, [2] = REGISTER_STATUS, [3] = REGISTER_ZERO, [4] = REGISTER_WAVE_ID, [7] = REGISTER_ZERO,      \
    [15] = REGISTER_MEMORY_BASES

static const uint8_t gfx90a_registers[HARDWARE_REGISTER_NUMBERS] = {GFX9_REGISTERS};
static const uint8_t gfx942_registers[HARDWARE_REGISTER_NUMBERS] = {GFX9_REGISTERS, [20] = REGISTER_DIE};

#define CDNA                                                                                                           \
    .generation = 9, .has_accumulation_registers = true, .has_ieee_mode = true, .has_sram_ecc = true,                  \
    .packs_thread_ids = true, .preloads_arguments = true, .permutes_whole_wave = true

/* Each die has an L2 of its own, so even a fence of agent scope has to write it back or invalidate it. */
#define CDNA3                                                                                                          \
    CDNA, .registers = gfx942_registers, .scratch_base = SCRATCH_ARCHITECTED, .has_scope_bits = true,                  \
        .l2_scopes = ISA_ACCESS_AGENT_SCOPE | ISA_ACCESS_SYSTEM_SCOPE, .matrix_negates_doubles = true

static const struct target gfx90a = {
    CDNA,
    .name = "gfx90a",
    .tables = {TABLE(gfx9_rows), TABLE(gfx90a_rows)},
    .registers = gfx90a_registers,
    .lds_bytes = 65536,
    .lds_granule = 512,
    .scratch_base = SCRATCH_IN_SGPRS,
    .matrix_flushes_halves = true,
};

static const struct target gfx942 = {
    CDNA3,
    .name = "gfx942",
    .tables = {TABLE(gfx9_rows), TABLE(gfx942_rows)},
    .lds_bytes = 65536,
    .lds_granule = 512,
    .has_fnuz_bytes = true,
};

static const struct target gfx950 = {
    CDNA3,
    .name = "gfx950",
    .tables = {TABLE(gfx9_rows), TABLE(gfx942_rows), TABLE(gfx950_rows)},
    .lds_bytes = 163840,
    .lds_granule = 1280,
};

/* ---- RDNA 2 ---- */

static const struct opcode_row gfx10_rows[] = {
#include "opcodes/gfx10/compare.def"
#include "opcodes/gfx10/memory.def"
#include "opcodes/gfx10/scalar.def"
#include "opcodes/gfx10/vector.def"
};

static const uint8_t gfx10_registers[HARDWARE_REGISTER_NUMBERS] = {
    GFX9_REGISTERS,          [20] = REGISTER_SCRATCH_LOW, [21] = REGISTER_SCRATCH_HIGH,
    [23] = REGISTER_WAVE_ID, [24] = REGISTER_ZERO,        [29] = REGISTER_CYCLES_20_BITS,
};

static const struct target gfx1030 = {
    .name = "gfx1030",
    .generation = 10,
    .tables = {TABLE(gfx10_rows)},
    .registers = gfx10_registers,
    .lds_bytes = 65536,
    .lds_granule = 512,
    .scratch_base = SCRATCH_BY_SETREG,
    .has_wave32 = true,
    .has_ieee_mode = true,
};

/* ---- RDNA 3 and 3.5 ---- */

static const struct opcode_row gfx11_rows[] = {
#include "opcodes/gfx11/compare.def"
#include "opcodes/gfx11/memory.def"
#include "opcodes/gfx11/scalar.def"
#include "opcodes/gfx11/vector.def"
};

static const struct opcode_row gfx1151_rows[] = {
#include "opcodes/gfx11/gfx1151.def"
};

#define RDNA3                                                                                                          \
    .generation = 11, .registers = gfx10_registers, .lds_bytes = 65536, .lds_granule = 1024,                           \
    .scratch_base = SCRATCH_ARCHITECTED, .has_wave32 = true, .has_ieee_mode = true, .packs_thread_ids = true

static const struct target gfx1100 = {RDNA3, .name = "gfx1100", .tables = {TABLE(gfx11_rows)}};
static const struct target gfx1151 = {RDNA3, .name = "gfx1151", .tables = {TABLE(gfx11_rows), TABLE(gfx1151_rows)}};

/* ---- RDNA 4 ---- */

static const struct opcode_row gfx12_rows[] = {
#include "opcodes/gfx12/compare.def"
#include "opcodes/gfx12/memory.def"
#include "opcodes/gfx12/scalar.def"
#include "opcodes/gfx12/vector.def"
};

static const uint8_t gfx12_registers[HARDWARE_REGISTER_NUMBERS] = {
    [1] = REGISTER_MODE,  [2] = REGISTER_STATUS,       [17] = REGISTER_ZERO,         [18] = REGISTER_ZERO,
    [19] = REGISTER_ZERO, [20] = REGISTER_SCRATCH_LOW, [21] = REGISTER_SCRATCH_HIGH, [23] = REGISTER_WAVE_ID,
    [24] = REGISTER_ZERO, [26] = REGISTER_TUNING,      [29] = REGISTER_CYCLES_LOW,   [30] = REGISTER_CYCLES_HIGH,
};

static const struct target gfx1201 = {
    .name = "gfx1201",
    .generation = 12,
    .tables = {TABLE(gfx12_rows)},
    .registers = gfx12_registers,
    .lds_bytes = 65536,
    .lds_granule = 1024,
    .scratch_base = SCRATCH_ARCHITECTED,
    .l2_scopes = ISA_ACCESS_SYSTEM_SCOPE,
    .has_wave32 = true,
    .packs_thread_ids = true,
    .ids_in_trap_registers = true,
    .permutes_whole_wave = true,
};

/* ---- All of them ---- */

static const struct target *const targets[] = {
    [ISA_GFX90A] = &gfx90a,   [ISA_GFX942] = &gfx942,   [ISA_GFX950] = &gfx950,   [ISA_GFX1030] = &gfx1030,
    [ISA_GFX1100] = &gfx1100, [ISA_GFX1151] = &gfx1151, [ISA_GFX1201] = &gfx1201,
};

const struct target *isa_describe_target(enum isa_target target)
{
    return targets[target];
}

bool isa_find_target(const char *name, enum isa_target *target)
{
    for (size_t i = 0; i < ISA_COUNT(targets); i++) {
        if (strcmp(targets[i]->name, name) == 0) {
            *target = i;
            return true;
        }
    }
    return false;
}
