/* Checks for the cases of harness.h. Any thread may make them. REQUIRE abandons the case; the others let it go on. */
#pragma once

#include "harness.h"

#ifdef __cplusplus
extern "C" {
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

#define CHECK(condition) check_true(__FILE__, __LINE__, #condition, (condition))
#define REQUIRE(condition) (check_true(__FILE__, __LINE__, #condition, (condition)) ? (void)0 : case_abandon())
#define CHECK_EQUAL(actual, expected)                                                                                  \
    check_equal(__FILE__, __LINE__, #actual, (long long)(actual), (long long)(expected))
#define CHECK_TEXT(actual, expected) check_text(__FILE__, __LINE__, #actual, actual, expected)
/* Both sides are host memory. */
#define CHECK_BYTES(actual, expected, bytes) check_bytes(__FILE__, __LINE__, #actual, actual, expected, bytes)

/* Each gives whether the check held. */
bool check_true(const char *file, int line, const char *text, bool condition);
bool check_equal(const char *file, int line, const char *text, long long actual, long long expected);
bool check_text(const char *file, int line, const char *text, const char *actual, const char *expected);
bool check_bytes(const char *file, int line, const char *text, const void *actual, const void *expected, size_t bytes);

#ifdef __cplusplus
}
#endif
