#pragma once

#include "hip-inspect/verdict.h"

/* Lists the kernels of one target, and the first few only, unless `all`. */
void print_text(const struct contents *contents, const struct verdicts *verdicts, bool all);
void print_json(const struct contents *contents, const struct verdicts *verdicts);
