/* What the interpreter shows of a running wave: where it is, what it accesses, and how it meets other waves. */
#ifndef VGPU_ISA_OBSERVATION_H
#define VGPU_ISA_OBSERVATION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ISA_MAX_LANES 64

struct isa_group;

/* Where a wave is. Lane L of wave W is thread `W * wave_size + L` of its group, x counting fastest. */
struct isa_location {
    struct isa_group *group;
    uint64_t pc;
    uint32_t group_id[3];
    uint32_t group_size[3]; /* Smaller than the packet's at the edge of a ragged grid. */
    uint32_t wave;
    uint32_t wave_size;
    const uint64_t *callers; /* In a watched group: the return addresses of the wave's calls, innermost first. */
    size_t caller_count;
};

/* ---- Accesses ---- */

enum isa_access_kind {
    ISA_ACCESS_READ,
    ISA_ACCESS_WRITE,
    ISA_ACCESS_ATOMIC,
    ISA_ACCESS_FETCH,
};

enum isa_space {
    ISA_SPACE_GLOBAL,
    ISA_SPACE_LDS,
    ISA_SPACE_SCRATCH,
};

/* The cache bits and scopes of later families are translated into these. */
enum isa_access_flag {
    ISA_ACCESS_GLC = 1, /* It passes the nearest cache. On an atomic, in LDS too: it returns the old value. */
    ISA_ACCESS_SLC = 2, /* The data will not be used again soon. */
    ISA_ACCESS_DLC = 4,
    ISA_ACCESS_SCALAR = 8,       /* One address, in lane 0. Compilers widen these loads past the bytes that they use. */
    ISA_ACCESS_SWAP = 16,        /* An atomic whose new value does not depend on the old one. */
    ISA_ACCESS_AGENT_SCOPE = 32, /* At most one of the two, and only from gfx942, gfx950 and gfx12. */
    ISA_ACCESS_SYSTEM_SCOPE = 64,
    ISA_ACCESS_NO_CHANGE = 128, /* An atomic that only reads, such as an addition of 0. */
    ISA_ACCESS_SCRATCH = 1024,  /* Only for the host's `resolve`: no other wave uses these bytes. */
    ISA_ACCESS_AWAITED =
        256, /* In a watched group: a store whose next instruction waits for it, as a volatile one's does. */
};

/* Set in an origin once arithmetic has been done on the value, which tells it from bytes that were only moved. */
#define ISA_ORIGIN_COMPUTED 0x80000000U

/*
 * The bytes of an access that hold no value. An observer marks them in what a wave loads, and the interpreter follows
 * them through registers and scratch, to the wave's stores, branches and addresses.
 */
struct isa_undefined {
    uint64_t lanes;
    uint64_t bytes[ISA_MAX_LANES]; /* For each of `lanes`: bit B is byte B of its access. */
    uint32_t origin;               /* The observer's number for where they came from. It is not 0. */
};

/* One instruction's access, for all its lanes. An instruction may make several. */
struct isa_access {
    const struct isa_location *location;
    enum isa_space space;
    enum isa_access_kind kind;
    unsigned flags;
    uint32_t size;             /* Bytes for each lane. */
    uint64_t lanes;            /* Bit L set: addresses[L] is accessed. */
    const uint64_t *addresses; /* GPU addresses; offsets for ISA_SPACE_LDS. */
    const uint8_t *lds;        /* The group's, as it is before the access. */
    const uint32_t *data;      /* Of a vector write or an atomic: lane L's word W is data[W * ISA_MAX_LANES + L]. */
    const uint32_t *compared;  /* Of a compare-and-swap, else NULL. It is laid out like `data`. */

    /* The rest is for watched groups. */
    const struct isa_undefined *stored; /* NULL when all of the data is defined. */
    struct isa_undefined *loaded;       /* It has no lanes at first, and the observer fills it in. */
    uint64_t derived_from; /* The address within the code object that the addresses were computed from, or 0. */
};

/* What a load is for, which its instruction does not show. */
enum isa_load_purpose {
    ISA_LOAD_DATA,
    ISA_LOAD_POLL,       /* For some values, the wave does nothing but load the same bytes again. */
    ISA_LOAD_UPDATE,     /* The value is what a compare-and-swap of the same bytes goes on to expect. */
    ISA_LOAD_FOR_GLOBAL, /* Whatever the value, the wave's next store is the same one, of something made from it. */
    ISA_LOAD_FOR_LDS,
    ISA_LOAD_TESTED, /* The value decides where the wave goes. */
};

enum isa_probe_kind {
    ISA_PROBE_LOOP, /* Looks for ISA_LOAD_POLL and ISA_LOAD_UPDATE. */
    ISA_PROBE_FLOW, /* Looks for the last three, which takes longer. */
};

/*
 * Finds out by running a copy of the wave with other values in place of the loaded ones. It leaves no trace, and may be
 * called only while `access` is being observed.
 */
enum isa_load_purpose isa_probe_load(const struct isa_access *access, enum isa_probe_kind kind);

/* ---- Events ---- */

enum isa_event_kind {
    ISA_EVENT_START,
    ISA_EVENT_END,
    ISA_EVENT_TRAP,           /* The wave stops at s_trap, as after a failed assertion. */
    ISA_EVENT_BARRIER_ARRIVE, /* s_barrier, or the signal of a split barrier. */
    ISA_EVENT_BARRIER_LEAVE,  /* The wave goes on, since every wave that has not ended has arrived. */
    ISA_EVENT_GRID_ARRIVE,    /* Global wave sync. A wave that has to wait arrives again and again. */
    ISA_EVENT_GRID_LEAVE,

    /* The parts of which compilers build fences that reach other workgroups. */
    ISA_EVENT_STORES_DONE, /* The wave has waited for all its stores to global memory. */
    ISA_EVENT_WRITE_BACK,
    ISA_EVENT_INVALIDATE,

    ISA_EVENT_CALL, /* Also a jump to a computed address, as a tail call is. */
    ISA_EVENT_RETURN,

    ISA_EVENT_UNDEFINED_BRANCH,  /* An undefined value decides which lanes run, or where the wave goes. */
    ISA_EVENT_UNDEFINED_ADDRESS, /* An access has an undefined address. */
    ISA_EVENT_INACTIVE_SOURCE,   /* A shuffle reads lanes that are not active. */
};

struct isa_event {
    enum isa_event_kind kind;
    const struct isa_location *location; /* Its callers are those after a call or return. */
    uint64_t lanes;                      /* The active ones, or for the last three kinds those concerned. */
    uint64_t target;                     /* Of a call; for a shuffle, the lane that the first of `lanes` reads. */
    const uint32_t *registers;           /* The vector registers, laid out like an access's `data`. */
    uint32_t origin;                     /* Of an undefined value. For a shuffle the observer may set it. */
};

/* ---- Instructions ---- */

enum isa_step_kind {
    ISA_STEP_VECTOR,
    ISA_STEP_SCALAR,
    ISA_STEP_MEMORY,
    ISA_STEP_BRANCH,
    ISA_STEP_OTHER,
};

/* An instruction that is about to run. */
struct isa_step {
    const struct isa_location *location;
    enum isa_step_kind kind;
    const char *name;
    uint64_t lanes;      /* The active ones. */
    uint64_t live_lanes; /* Those that are threads of the group. */
    bool *holds_wave;    /* An observer that sets it makes the wave sleep, and come to this instruction again. */
};

/* ---- Waves at rest ---- */

/* A watched wave's state, for a debugger, which may also change it through the pointers. */
struct isa_wave_view {
    const struct isa_location *location; /* Its `pc` is that of the last instruction that was observed. */
    uint64_t pc;                         /* Of the instruction that runs now or next. */
    uint64_t lanes;                      /* The active ones, with those that this instruction brings back. */
    uint64_t live_lanes;
    bool turns_on_all_lanes; /* As compilers do for a few instructions, to spill a whole register. */
    bool is_at_barrier;
    bool has_ended;

    uint32_t *sgprs;
    uint32_t *vgprs; /* Laid out like an access's `data`. */
    uint32_t vgpr_count;
    uint8_t *lds;
    uint32_t lds_bytes;
    uint64_t scratch; /* A GPU address. Word W of lane L is word `W * wave_size + L` from there. */
    uint32_t scratch_lane_bytes;
    uint32_t stack_offset; /* The compiler's stack and frame pointers, as offsets in a lane's scratch. */
    uint32_t frame_offset;
};

void isa_view_wave(struct isa_group *group, uint32_t number, struct isa_wave_view *view);

#endif
