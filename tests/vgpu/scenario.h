/*
 * Runs each scenario in a child of its own, with its own settings: the virtual GPU starts at a process's first use of
 * it, and a broken rule ends the process. The parent, which never uses the GPU, checks the status and standard error.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

enum {
    PASSES = 0,
    WRONG_RESULT = 1,
    BAD_SETTING = 2,
    SKIPPED = 77,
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

/* An argument is a pattern for the names of the scenarios to run. */
int run_scenarios(int argc, char **argv, const struct scenario *scenarios, size_t count);

#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)
/* For the calls of HSA, libhsakmt and libc, which all give 0 for success. */
#define MUST(call) require((call) == 0, #call, __FILE__, __LINE__)
void require(bool holds, const char *text, const char *file, int line);

double seconds_now(void);
void sleep_milliseconds(unsigned milliseconds);
/* Waits for a child, and gives its status as a shell would. */
int status_of(int child);
