/*
 * Where undefined values come from. An origin is one instruction that brought such a value into a register. Its number
 * travels with the value through registers and memory, so that the report of a use can name it, even in a later kernel.
 */
#pragma once

#include "checker/base.h"
#include "checker/report/report.h"

/* Why a value is undefined. */
enum cause {
    CAUSE_UNWRITTEN,
    CAUSE_OUTSIDE_SHARED,
    CAUSE_INACTIVE_LANE,
    CAUSE_COUNT,
};

struct origin {
    enum cause cause;
    uint64_t launch; /* The serial of the last launch that had it. Its first case there is the one described. */
    struct report_place place;
    struct report_memory memory;
    char text[100]; /* Such as "read of 4 bytes". */
    char note[200];
};

/* Whether the description of the origin, which may be 0 for none yet, is from that launch. */
bool origin_is_current(uint16_t number, uint64_t launch);
/* Describes an origin again, or a new one if `number` is 0. Returns its number. It copies the place's callers. */
uint16_t origin_describe(uint16_t number, const struct origin *origin);

/* The rest take a number with or without ORIGIN_COMPUTED. */

enum cause origin_cause(uint16_t number);

/*
 * Files the use of an undefined value. `use` has the place of the use, and any memory that it concerns. `what` is such
 * as "decides a branch".
 */
void origin_report_use(uint16_t number, const struct report *use, const char *what);
/* Files the warning for a value from an inactive lane that is stored at `place` as it came. */
void origin_report_move(uint16_t number, const struct report_place *place);
