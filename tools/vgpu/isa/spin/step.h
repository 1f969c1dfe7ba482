/* Runs the instructions of a wave while a proof is tried. */
#ifndef VGPU_ISA_SPIN_STEP_H
#define VGPU_ISA_SPIN_STEP_H

#include "../instruction.h"

instruction_handler isa_run_proving;

#endif
