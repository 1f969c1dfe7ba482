/* hip-info --self-test: ordering and coherence, on every GPU. */
#pragma once

#include "output.h"

struct self_test;

/*
 * Runs each check in a child, so it has to come before the first call of HIP. With `rounds` 0, a check repeats for a
 * fixed time. The results live as long as the process.
 */
const struct self_test *self_test_run(unsigned rounds);

bool self_test_passed(const struct self_test *test);
void self_test_write(const struct self_test *test, struct output *output);
