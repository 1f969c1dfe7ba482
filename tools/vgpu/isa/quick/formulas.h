/* The handlers that the rows of formulas.def become. */
#ifndef VGPU_ISA_QUICK_FORMULAS_H
#define VGPU_ISA_QUICK_FORMULAS_H

#include "quick.h"

enum formula {
    FORMULA_NONE,
#define FORMULA(name, ...) FORMULA_##name,
#include "formulas.def"
#undef FORMULA
    FORMULA_COUNT,
};

enum formula_trait {
    FLAGS = 1,    /* It writes a lane mask. */
    COMPARES = 3, /* It does so too, and its parameter inverts the mask. */
    DECLINES = 4,
    ROUNDS = 8, /* The host is slow when its result is denormal, so it does not compute on inactive lanes. */
};

struct formula_handlers {
    micro_handler *run[2]; /* For 32 and 64 lanes. */
    bool may_decline;
};

extern const struct formula_handlers PER_BACKEND(isa_formulas)[FORMULA_COUNT];

#endif
