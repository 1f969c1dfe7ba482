/* The state that instructions act on. A wave belongs to its group, and only the thread that runs the group touches it.
 */
#ifndef VGPU_ISA_WAVE_H
#define VGPU_ISA_WAVE_H

#include "target.h"

#define LANES ISA_MAX_LANES

/* One vector register, or a temporary of that shape. A 64-bit value takes two in a row. */
typedef uint32_t plane[LANES];
#define PLANE_ALIGNED __attribute__((aligned(64)))

/* Every register that an instruction can name, and room for the widest operand at the last: no access needs a check. */
#define VGPR_STORAGE (2 * AGPR_BASE + 32)
/* Micro-operations keep their values between steps in the end of that room. */
#define FIRST_TEMPORARY_VGPR (2 * AGPR_BASE + 16)
#define LAST_TEMPORARY_VGPR (VGPR_STORAGE - 1)

enum mode_bit {
    MODE_ROUND_F32 = 0x3,
    MODE_ROUND_F64 = 0xc, /* f16 goes with f64. */
    MODE_DENORMAL_IN_F32 = 0x10,
    MODE_DENORMAL_OUT_F32 = 0x20,
    MODE_DENORMAL_IN_F64 = 0x40,
    MODE_DENORMAL_OUT_F64 = 0x80,
    MODE_DX10_CLAMP = 0x100,
    MODE_IEEE = 0x200,
    MODE_F16_SATURATES = 1 << 23,
    MODE_INDEXING = 1 << 27,
    MODE_USUAL = 0xf0,
};

/* A target without the IEEE mode's two bits acts as if they had these values. */
ISA_INLINE uint32_t mode_on(const struct target *target, uint32_t mode)
{
    return target->has_ieee_mode ? mode : (mode & ~MODE_IEEE) | MODE_DX10_CLAMP;
}

/* Why a wave does not go on to its next instruction. */
enum wave_event {
    WAVE_RUNNING,
    WAVE_JUMPED,
    WAVE_SLEEPING,
    WAVE_RETRYING, /* Sleeps, then runs the same instruction again. */
    WAVE_AT_BARRIER,
    WAVE_ENDED,
    WAVE_FAULTED,
};

struct attempt;
struct waits;
struct watch;

struct wave {
    plane *vgprs;
    uint64_t all_lanes;
    uint32_t lane_count;
    uint32_t mode;
    enum wave_event event;
    const struct target *target;
    uint64_t clock; /* In instructions. Never behind the group's while the wave can run. */
    int32_t lead;   /* Over the slowest wave, while it runs passages. */
    uint8_t passage_end;
    uint64_t jump_target;
    struct instruction *instruction; /* The one that runs now or next; NULL before the first. */
    struct isa_group *group;
    struct isa_executor *executor;
    uint32_t number;
    uint64_t scratch_base;
    uint64_t flat_scratch; /* Unused with SCRATCH_IN_SGPRS. */
    uint64_t gws_ticket;
    struct waits *waits;     /* NULL unless the launch checks them. */
    struct watch *watch;     /* NULL unless the group is watched. */
    struct attempt *attempt; /* Belongs to the proof with this number, which may have ended. */
    uint64_t proof_number;
    bool signalled_barrier; /* It counts in the group's `barrier_signals`. */
    bool barrier_completed; /* Since it last waited for that. */
    bool has_matrix_scales;
    /* The fields from here on are not cleared when a wave starts. */
    _Alignas(16) uint32_t sgprs[SGPR_COUNT];
    uint8_t matrix_scales[2][LANES]; /* For the next scaled product's A and B. */
};

struct code_cache;
struct lane_backend;

#define MAX_USER_SGPRS 32

struct isa_dispatch {
    struct isa_launch launch;
    struct isa_dispatch_shape shape;
    struct code_cache *code; /* A counted reference. */
    const struct lane_backend *backend;
    const struct target *target;
    uint64_t serial; /* No other dispatch has the same, and none has 0. */
    uint64_t entry;
    uint32_t grid_size[3];
    uint32_t group_size[3];
    uint32_t scratch_lane_bytes;
    uint32_t mode;
    uint32_t system_enables; /* COMPUTE_PGM_RSRC2 */
    uint32_t accumulation_vgprs;
    uint32_t user_sgprs[MAX_USER_SGPRS];
    uint32_t user_sgpr_count;
    struct {
        uint64_t address;
        uint32_t first_sgpr;
        uint32_t words;
    } preload; /* The kernel arguments that a wave starts with. */
};

#define MAX_GROUP_WAVES ISA_MAX_GROUP_WAVES

struct isa_group {
    const struct isa_dispatch *dispatch;
    uint32_t id[3];
    uint32_t size[3];
    struct wave *waves;
    struct waits *waits;   /* Room for MAX_GROUP_WAVES, once a launch has needed it. */
    struct watch *watches; /* Likewise. */
    plane *vgprs;
    plane *thread_ids;      /* Three registers for each wave, kept while the dispatch and the size stay the same. */
    uint64_t last_dispatch; /* The serial of the dispatch whose group it held before. */
    uint32_t wave_count;
    uint32_t wave_capacity;
    uint32_t live_waves;
    uint32_t barrier_signals;
    uint64_t clock;                 /* The slowest wave's, when the current round of turns began. */
    uint8_t order[MAX_GROUP_WAVES]; /* In which the waves take their turns. */
    uint8_t *lds;
    uint32_t lds_capacity;
    uint32_t lds_bytes; /* Rounded up as the chip allocates it. */
};

#define TLB_ENTRIES 256

struct isa_executor {
    const struct isa_host *host;
    uint64_t wave_instructions;
    struct isa_fault *fault; /* The caller's, during a run. */
    bool tlb_in_use;
    struct isa_mapping code_mapping; /* The last that instructions were fetched from. It is flushed with the TLB. */
    struct isa_mapping tlb[ISA_ACCESS_FETCH][TLB_ENTRIES]; /* By kind of access, then page. */
};

/* In two loads, since the host stalls on one that spans two recent stores. */
ISA_INLINE uint64_t read_sgpr_pair(const struct wave *wave, unsigned index)
{
    const volatile uint32_t *words = &wave->sgprs[index];
    uint32_t low = words[0];
    return join_words(low, words[1]);
}

ISA_INLINE void write_sgpr_pair(struct wave *wave, unsigned index, uint64_t value)
{
    memcpy(&wave->sgprs[index], &value, sizeof(value));
}

ISA_INLINE uint64_t read_lane_mask(const struct wave *wave, unsigned index)
{
    return read_sgpr_pair(wave, index) & wave->all_lanes;
}

ISA_INLINE void write_lane_mask(struct wave *wave, unsigned index, uint64_t mask)
{
    if (wave->lane_count == LANES)
        write_sgpr_pair(wave, index, mask);
    else
        wave->sgprs[index] = (uint32_t)mask;
}

ISA_INLINE uint64_t active_lanes(const struct wave *wave)
{
    return read_lane_mask(wave, SGPR_EXEC);
}

/* A 32-bit operand is the low half of what this returns. An absent one is 0. */
ISA_INLINE uint64_t read_scalar(const struct wave *wave, const struct operand *operand)
{
    if (operand->file == FILE_SCALAR)
        return read_sgpr_pair(wave, operand->index);
    if (__builtin_expect(operand->file == FILE_IS_ZERO, 0))
        return read_lane_mask(wave, operand->index) == 0;
    return operand->constant;
}

ISA_INLINE uint32_t read_one_lane(const struct wave *wave, const struct operand *operand, unsigned lane)
{
    return operand->file == FILE_VECTOR ? wave->vgprs[operand->index][lane] : (uint32_t)read_scalar(wave, operand);
}

/* Removes the lowest lane from a mask that is not empty, and returns its number. */
ISA_INLINE unsigned take_lane(uint64_t *lanes)
{
    unsigned lane = (unsigned)__builtin_ctzll(*lanes);
    *lanes &= *lanes - 1;
    return lane;
}

/* Lane 0 when none is active. */
ISA_INLINE unsigned first_active_lane(const struct wave *wave)
{
    uint64_t lanes = active_lanes(wave);
    return lanes ? take_lane(&lanes) : 0;
}

/* fault.c. Each stops the wave and fills the executor's fault. */
struct isa_location isa_locate(const struct wave *wave);
void isa_fault_access(struct wave *wave, enum isa_fault_kind kind, enum isa_access_kind access, unsigned lane,
                      uint64_t address);
void isa_fault_misaligned(struct wave *wave, unsigned lane, uint64_t address);
void isa_fault_trap(struct wave *wave, uint32_t trap_id);
void isa_fault_illegal(struct wave *wave, const struct instruction *instruction, const char *why);
void isa_fault_plain(struct wave *wave, enum isa_fault_kind kind, const char *what);

#endif
