#pragma once

#include "hip-inspect/verdict.h"

/* With `all`, it lists every kernel of every target, and otherwise the first few kernels of one target. */
void print_text(const struct contents *contents, const struct verdicts *verdicts, bool all);
void print_json(const struct contents *contents, const struct verdicts *verdicts);
