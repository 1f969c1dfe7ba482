/* The rules that a runtime must keep. docs/virtual-gpu.md says what each one does. */
#pragma once

#include "base/records.h"
#include "base/report.h"

enum rule {
    RULE_RUN_LATE = 1,
    RULE_HEADERS_PUBLISH,
    RULE_DOORBELLS_WAKE,
    RULE_DIRTY_SLOTS,
    RULE_LYING_READ_INDEX,
    RULE_LIVE_KERNARGS,
    RULE_NO_BARRIER_NO_ORDER,
    RULE_INDEPENDENT_QUEUES,
    RULE_WRITE_BACK_L2,
    RULE_STALE_L2,
    RULE_HEADER_LINT,
    RULE_PAGE_TABLES,
    RULE_ADDRESSES_DIFFER,
    RULE_POSTED_WRITES,
    RULE_LATE_DEPENDENCIES,
    RULE_SCARCE_INTERRUPTS,
    RULE_WAITS_BLOCK,
    RULE_FEW_QUEUES,
    RULE_POISON,
    RULE_REAL_LIMITS,
    RULE_FINAL_FAULTS,
    RULE_ODD_CLOCKS,
    RULE_FINITE_RESIDENCY,
    RULE_MACHINES_DIFFER,
    RULE_FORK_AND_EXIT,
    RULE_COMPARE_WIRES,
};

_Static_assert(RULE_COMPARE_WIRES == RULE_COUNT, "VGPU_WAIVE takes the number of every rule");

bool rule_is_on(enum rule rule);
/* For rules that cost time or change results: true when the rule is on and VGPU_STRICT is set. */
bool rule_is_strict(enum rule rule);

/* Ends the process, unless the rule is waived. `queue` may be NULL. */
PRINTF_LIKE(4) void rule_broken(enum rule rule, const struct queue *queue, uint64_t index, const char *format, ...);
/* Explains something that the program will see for itself: a fault, or wrong data. */
PRINTF_LIKE(2) void rule_note(enum rule rule, const char *format, ...);

void rules_waive_for_stock(void);
