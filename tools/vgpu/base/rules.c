#include "base/rules.h"

#include <inttypes.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DETAIL_SIZE 1800

static const char *const rule_names[] = {
    [RULE_RUN_LATE] = "run late",
    [RULE_HEADERS_PUBLISH] = "headers publish",
    [RULE_DOORBELLS_WAKE] = "doorbells wake",
    [RULE_DIRTY_SLOTS] = "dirty slots",
    [RULE_LYING_READ_INDEX] = "a lying read index",
    [RULE_LIVE_KERNARGS] = "kernargs are live until completion",
    [RULE_NO_BARRIER_NO_ORDER] = "no barrier bit, no order",
    [RULE_INDEPENDENT_QUEUES] = "queues are independent",
    [RULE_WRITE_BACK_L2] = "write-back L2",
    [RULE_STALE_L2] = "stale caches",
    [RULE_HEADER_LINT] = "header lint",
    [RULE_PAGE_TABLES] = "a page table for each GPU",
    [RULE_ADDRESSES_DIFFER] = "addresses differ",
    [RULE_POSTED_WRITES] = "BAR writes are posted",
    [RULE_LATE_DEPENDENCIES] = "dependencies are read late",
    [RULE_SCARCE_INTERRUPTS] = "interrupts are scarce",
    [RULE_WAITS_BLOCK] = "waits block their ring",
    [RULE_FEW_QUEUES] = "few queues",
    [RULE_POISON] = "poison everything",
    [RULE_REAL_LIMITS] = "real limits",
    [RULE_FINAL_FAULTS] = "faults are final",
    [RULE_ODD_CLOCKS] = "odd clocks",
    [RULE_FINITE_RESIDENCY] = "finite residency",
    [RULE_MACHINES_DIFFER] = "machines differ",
    [RULE_FORK_AND_EXIT] = "fork and exit",
    [RULE_COMPARE_WIRES] = "compare wires",
};

/* Builds of AMD's runtime are known by the full version in their file's name, which libhip's drop-ins never carry. */
static const struct {
    const char *file_prefix;
    enum rule rule;
} waivers[] = {
    /* 6.3.3 knows gfx12, but lacks the system acquire that later releases give every dispatch there. */
    {"libamdhip64.so.6.3.42134", RULE_HEADER_LINT},
};

bool rule_is_on(enum rule rule)
{
    return !(vgpu.settings.waived_rules & (1U << rule));
}

bool rule_is_strict(enum rule rule)
{
    return vgpu.settings.strict && rule_is_on(rule);
}

void rule_broken(enum rule rule, const struct queue *queue, uint64_t index, const char *format, ...)
{
    if (!rule_is_on(rule))
        return;

    char detail[DETAIL_SIZE];
    char name[PACKET_NAME_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof(detail), format, arguments);
    va_end(arguments);
    report_and_exit(EXIT_RULE_BROKEN, "rule %d (%s) is broken, seed %" PRIu64 "%s%s: %s", rule, rule_names[rule],
                    vgpu.settings.seed, queue ? ", " : "", queue ? packet_name(queue, index, name) : "", detail);
}

void rule_note(enum rule rule, const char *format, ...)
{
    char detail[DETAIL_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof(detail), format, arguments);
    va_end(arguments);
    report("%s [rule %d (%s), seed %" PRIu64 "]", detail, rule, rule_names[rule], vgpu.settings.seed);
}

static int waive_for_library(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    char *path = strstr(library->dlpi_name, "libamdhip64") ? realpath(library->dlpi_name, NULL) : NULL;
    for (size_t i = 0; path && i < COUNT_OF(waivers); i++) {
        if (strncmp(basename(path), waivers[i].file_prefix, strlen(waivers[i].file_prefix)) == 0)
            vgpu.settings.waived_rules |= 1U << waivers[i].rule;
    }
    free(path);
    return 0;
}

void rules_waive_for_stock(void)
{
    dl_iterate_phdr(waive_for_library, NULL);
}
