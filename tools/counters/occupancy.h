/* How many blocks of a launch fit on a compute unit at once, and what keeps more from fitting. */
#pragma once

#include "codeobj/codeobj.h"
#include "counters/rules.h"

struct occupancy {
    unsigned blocks; /* on the unit that a block lives on: a CU, or on RDNA usually a pair of them */
    unsigned waves;
    unsigned most_waves;    /* that such a unit could hold */
    const char *limited_by; /* static; NULL if the unit is full */
};

struct occupancy occupancy_of_launch(const struct chip *chip, const struct co_kernel *kernel,
                                     const struct isa_dispatch_shape *shape);
