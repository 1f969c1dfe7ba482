/*
 * `__managed__` variables. The compiler makes two of each: NAME.managed holds the first value, and NAME is a pointer
 * that the runtime sets. A registered one has its memory already, which all devices share; any other gets its own.
 */
#pragma once

#include "ctx/launch/symbol.h"

struct managed_variable;

/* Adds the executable's to `list`. `symbols` is what was registered with its bundle, or NULL. */
hipError_t managed_variables_bind(struct managed_variable **list, struct device *device,
                                  const struct hb_executable *executable, const struct symbol *symbols);
void managed_variables_free(struct managed_variable **list);
/* Among those that have memory of their own. */
bool managed_variable_find(const struct managed_variable *list, const char *name, void **address, size_t *size);
