/* Reads suppression files, whose format docs/check-reports.md gives. hip-run and the checker share this. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#define MAX_SUPPRESSION_BYTES (16 << 20)

enum condition_key {
    CONDITION_KIND, /* begins a rule */
    CONDITION_KERNEL,
    CONDITION_CALL,
    CONDITION_FUNCTION,
    CONDITION_SOURCE,
    CONDITION_LIBRARY,
    CONDITION_KEY_COUNT
};

extern const char *const condition_keys[CONDITION_KEY_COUNT];

struct condition {
    enum condition_key key;
    char *pattern;
    unsigned line;
};

/* The conditions of all rules, in the order of the file. All zeros is empty. */
struct suppressions {
    struct condition *conditions;
    size_t count;
    size_t capacity;
};

struct suppressions_error {
    unsigned line; /* 0 if it concerns the whole file */
    char text[640];
};

/* Both add to `suppressions`, and return false with `error` filled in if the text is not understood. */
bool suppressions_parse(struct suppressions *suppressions, const char *text, size_t size,
                        struct suppressions_error *error);
bool suppressions_read(struct suppressions *suppressions, const char *path, struct suppressions_error *error);

/* Writes a file that reads as the same rules. */
void suppressions_write(const struct suppressions *suppressions, FILE *file);

void suppressions_clear(struct suppressions *suppressions);
