/*
 * Rewrites DWARF location expressions in place, from the GPU's registers and address spaces to the stage. A location
 * that cannot be rewritten is emptied, so gdb says "optimized out" and never shows a wrong value.
 */
#pragma once

#include "debugger/symbols/image.h"

/* An expression in the copy. Its length is the LEB128 number at `counted`, which ends at `start`. */
struct expression {
    uint8_t *counted;
    uint8_t *start;
    uint8_t *end;
};

/* False if the expression at `counted` does not end before `limit`. */
bool expression_open(uint8_t *counted, uint8_t *limit, struct expression *expression);

void expression_rewrite(const struct expression *expression);
void expression_rewrite_frame_base(const struct expression *expression);
void expression_rewrite_lists(struct image *image);
void expression_empty(const struct expression *expression);

/* Whether it is the address of a variable in shared memory. Clang gives 0 for all of them. */
bool expression_is_shared_variable(const struct expression *expression);
void expression_set_shared_offset(const struct expression *expression, uint32_t offset);
