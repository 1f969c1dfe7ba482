/* What a parser finds around it, made from a fuzzer's input. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The input up to its first zero byte, in an allocation of just that size. The caller frees it. */
char *fuzz_text(const uint8_t *data, size_t size);

/* The path of a file that holds the input, until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);

/* Calls `parse`, and gives false if that ended in exit(), as a tool's refusal does. */
bool fuzz_accepts(void (*parse)(void *context), void *context);

/*
 * The same, with getenv() answering from the input. That holds values, each after one byte that picks a variable and
 * before a zero byte. Variables are numbered as they are first asked for, so a new one needs no change here.
 */
bool fuzz_accepts_environment(const uint8_t *data, size_t size, void (*parse)(void *context), void *context);
