/* What the tests of code objects share. A failure in any of these fails the running test. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "codeobj/codeobj.h"

#define GFX90A "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-"

struct bytes {
    unsigned char *data; /* the caller frees it */
    size_t size;
};

/* A file that make_samples.sh made. */
struct bytes sample(const char *name);

/* A copy whose last byte lies just before an unreadable page. It lasts until the next call. */
const unsigned char *before_guard_page(const void *data, size_t size);

/* Selects and opens, as the runtime does. `target` gets the target id of the object; it may be NULL. */
enum co_status try_load(const void *data, size_t size, const char *isa, char target[64], struct co_error *error);

void assert_says(const struct co_error *error, const char *words);
/* Frees `input`. */
void assert_refused(struct bytes input, const char *words);
