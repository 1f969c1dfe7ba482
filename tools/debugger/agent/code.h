/* The loaded code objects for which gdb has symbols. Any thread may call these. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "debugger/stage.h"

struct code {
    uint64_t start; /* Of its instructions, on the GPU. */
    uint64_t size;
    uint64_t to_slot; /* From an instruction's address to that of its slot. */
    uint64_t exit_slot;
    bool reads_own_apertures; /* It cannot be given the stage's. */
};

bool code_find(uint64_t pc, struct code *code);

/* gdb's script has a breakpoint in this. It returns the `offset` of the control block as the script left it. */
uint64_t code_tell_gdb(enum stage_event event, uint64_t offset);
