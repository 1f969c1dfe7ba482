/*
 * The module that writes JUnit XML with libxml2. hip-run loads it only for --junit: libxml2 brings ICU and the C++
 * runtime with it, which would slow every start, and which a ROCm in LD_LIBRARY_PATH may replace with its own.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum junit_outcome {
    JUNIT_PASSED,
    JUNIT_FAILURE,
    JUNIT_ERROR,
    JUNIT_SKIPPED,
    JUNIT_OUTCOME_COUNT
};

/* Every string is UTF-8 that XML allows. An empty one is left out. */
struct junit_case {
    enum junit_outcome outcome;
    char *name;
    char *kind;
    char *file;
    long long line;
    char *message;
    char *text;
};

/* Writes one suite. False if libxml2 fails. */
typedef bool junit_xml_function(const struct junit_case *cases, size_t count, FILE *file);
__attribute__((visibility("default"))) junit_xml_function junit_xml_write;
