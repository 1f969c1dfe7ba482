/*
 * How a gdb that knows only x86-64 comes to debug kernels. docs/debug.md has the outline.
 *
 * gdb is given a symbol file for each code object: the same DWARF, with each 4 bytes of code replaced by a slot of x86
 * code. To show gdb a GPU thread, the virtual GPU's thread copies that thread's memory and registers to the stage, and
 * jumps to the slot of its instruction. gdb's breakpoints and steps then work on real x86 code. The slot calls back,
 * and the wave runs on.
 *
 * This file fixes the addresses and layouts on which the symbol files, the agent and hip_gdb.py agree.
 */
#pragma once

#include <stdint.h>

/* The agent reserves this much address space in the debugged process. */
#define AREA_START UINT64_C(0x200000000000)
#define AREA_SIZE (UINT64_C(1) << 40)

/* These two are also the kernel's apertures, so a pointer to a local or shared variable is one that gdb can follow. */
#define PRIVATE_ADDRESS AREA_START
#define SHARED_ADDRESS (AREA_START + (UINT64_C(1) << 32))
#define STAGE_ADDRESS (AREA_START + (UINT64_C(2) << 32))

/*
 * A slot is `call *%rbx` and then a return, which goes to the slot of the thread's next instruction. The return has a
 * prefix, because gdb ignores call frame information at a bare one. The prefix also tells where a source line starts.
 */
#define SLOT_BYTES 4
#define SLOT_CALL_BYTES 2
#define SLOT_PLAIN ((const uint8_t[]){0xff, 0xd3, 0xf3, 0xc3})
#define SLOT_LINE_START ((const uint8_t[]){0xff, 0xd3, 0xf2, 0xc3})

/*
 * %rbx points at the exit slot, which lies in the padding after a function. It is `jmp *%r10`, back to the agent, and
 * is described as a function without lines: gdb steps over a call to that from any frame.
 */
#define SLOT_EXIT ((const uint8_t[]){0x41, 0xff, 0xe2, 0x90})

#define STAGE_MAX_FRAMES (1 << 15)
#define STAGE_SGPRS 128
#define STAGE_VGPRS 512

/* The x86 registers that DWARF expressions use in a slot, by their DWARF numbers. */
enum stage_register {
    STAGE_FRAME_BASE = 6,
    STAGE_STACK_POINTER = 7, /* The word above the one that it points at is the address of the current frame. */
    STAGE_LOW_SGPRS = 12,    /* &sgprs[16], so that one byte of offset reaches s0 to s31. */
    STAGE_HIGH_SGPRS = 13,   /* &sgprs[48] */
    STAGE_SHARED_BASE = 14,
    STAGE_STACK_BASE = 15,
    STAGE_PC = 16,
};

/* One level of a GPU thread's call stack. Clang writes no call frame information, so the agent keeps these. */
struct stage_frame {
    uint64_t frame_base; /* Where s33 points. */
    uint64_t self;
    uint64_t stack_base; /* Where s32 points. */
    uint64_t return_address;
    uint64_t caller;
};

/* What the kernel language has built in, and the compiler's DWARF lacks. */
struct stage_launch {
    uint32_t block_index[3];
    uint32_t block_size[3];
    uint32_t grid_size[3];
    uint32_t wave_size;
    uint64_t shared_memory;
    uint64_t dynamic_shared_memory;
};

enum stage_event {
    EVENT_START = 1,
    EVENT_LOAD,
    EVENT_UNLOAD,
    EVENT_END,
};

#define STAGE_ANY UINT64_MAX

/* What the agent and gdb's script tell each other. The script knows the fields by their order. */
struct stage_control {
    /* For hip_debug_notify(). */
    uint64_t event;
    uint64_t image;
    uint64_t image_size;
    uint64_t offset; /* From the code object's addresses to its slots. The script gives it, or 0, at EVENT_LOAD. */
    uint64_t attached;

    /* Valid while the thread `host_thread` is in a slot. */
    uint64_t host_thread;
    uint64_t waves; /* The first struct stage_wave. */
    uint64_t wave;  /* The focus, which the script may change. */
    uint64_t lane;
    uint64_t frame_word; /* The address of the word that names the current frame. */

    /* Set by the script. */
    uint64_t stopped;     /* gdb has given control to the user. */
    uint64_t skip_wave;   /* The wave's other threads pass the breakpoint. */
    uint64_t keeps_focus; /* The command is about this thread, although it runs to a breakpoint. */
    uint64_t halt;        /* Stop at the next instruction. */
    uint64_t only_block[3];
    uint64_t only_thread[3];

    uint64_t running_kernels;
};

/* Word W of a lane's copy is at `from + lane * lane_step + W * word_step`, and goes to `to + 4 * W`. */
struct stage_copy {
    uint64_t from;
    uint64_t lane_step;
    uint64_t word_step;
    uint64_t to;
    uint64_t words;
};

enum stage_part {
    PART_PRIVATE,
    PART_SHARED,
    PART_SGPRS,
    PART_VGPRS,
    PART_FRAMES,
    PART_LAUNCH,
    PART_THREAD_INDEX,
    PART_COUNT,
};

struct stage_place {
    uint64_t slot;
    uint64_t frame;
};

/* A resident wave, as the script needs it to list its threads and to put one of them on the stage. */
struct stage_wave {
    uint64_t next;
    uint64_t launch_number;
    uint64_t kernel; /* The slot of its first instruction. */
    uint64_t block_count;
    uint64_t live_lanes;
    uint64_t active_lanes;
    uint64_t is_at_barrier;
    struct stage_copy copies[PART_COUNT];
    struct stage_place places[64]; /* A lane that is not active is where it last was. */
    uint64_t exit_slot;
};

struct stage {
    struct stage_control control;
    struct stage_launch launch;
    uint32_t thread_index[3];
    uint32_t sgprs[STAGE_SGPRS];
    uint32_t vgprs[STAGE_VGPRS];
    /* The stack lies below the frames, and callers lie above those that they call, as gdb expects. */
    uint64_t stack[1 << 15];
    uint64_t next_slot;
    uint64_t previous_frame;
    uint64_t current_frame;
    struct stage_frame frames[STAGE_MAX_FRAMES];
};
