/*
 * A scenario is a case of the harness that has a process and settings of its own, because the virtual GPU reads its
 * settings at a process's first use of it, and a broken rule ends the process. It is judged by its exit status and
 * by what it wrote to stderr.
 */
#pragma once

#include <stdint.h>

#include "../harness/checks.h"

enum {
    PASSES = EXIT_PASSED,
    WRONG_RESULT = EXIT_FAILED, /* a REQUIRE or a MUST failed */
    BAD_SETTING = 2,
    SKIPPED = EXIT_SKIPPED,
    RULE_BROKEN = 86,
    SEGMENTATION_FAULT = 128 + 11,
};

struct scenario {
    const char *name;
    const char *settings; /* NAME=VALUE, separated by semicolons. */
    void (*run)(int variant);
    int variant;
    int status;
    const char *message; /* A pattern that standard error must hold. NULL: the virtual GPU says nothing. */
};

/* The whole of main(). */
#define run_scenarios(argc, argv, scenarios, count) run_scenarios_of(__FILE__, __LINE__, argc, argv, scenarios, count)
int run_scenarios_of(const char *file, int line, int argc, char **argv, const struct scenario *scenarios, size_t count);

/* REQUIRE for the calls of HSA, libhsakmt and libc, which all give 0 for success. */
#define MUST(call) (check_true(__FILE__, __LINE__, #call " == 0", (call) == 0) ? (void)0 : case_abandon())

double seconds_now(void);
void sleep_milliseconds(unsigned milliseconds);
/* Waits for a child, and gives its status as a shell would. */
int status_of(int child);
