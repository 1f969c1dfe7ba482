#pragma once

#include "ctx/memory/pool.h"

/* Whether it is what hipMemGetDefaultMemPool() gives for managed memory, which the program may not destroy. */
bool pool_is_managed_default(const struct pool *pool);
