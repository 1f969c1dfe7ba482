/* Runs the instructions of a watched wave, and tells the observer what they do. */
#ifndef VGPU_ISA_WATCH_STEP_H
#define VGPU_ISA_WATCH_STEP_H

#include "../instruction.h"

instruction_handler isa_run_watched;

#endif
