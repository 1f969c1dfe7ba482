/* Stands in for a compiled program: it registers the kernels of program_kernels.h, and launches them as <<<>>> does. */
#pragma once

#include "hip_rows.h"
#include "program_kernels.h"

enum {
    MAX_LAYERS = 1000
};

/*
 * Registers and loads the kernels, with `layers` different ones for launch_layer(). Each LAYER_KERNELS of them come
 * from a copy of the bundle, which a runtime takes for another source file.
 */
void program_start(unsigned layers);

void launch_few_pointers(hipStream_t target, unsigned *counter);
void launch_by_value(void);
void launch_dynamic_shared(void);
void launch_layer(unsigned layer, unsigned step);
