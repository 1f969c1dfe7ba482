/*
 * `__managed__` variables. The compiler makes two of each: NAME.managed holds the first value, and NAME is a pointer
 * that the runtime sets. A registered one has its memory already, which all devices share; any other gets its own.
 */
#pragma once

#include "ctx/module.h"

/* `symbols` is what was registered with the module's bundle, or NULL. */
hipError_t managed_variables_bind(struct module *module, const struct symbol *symbols);
void managed_variables_free(struct module *module);
/* Among those that the module owns. */
bool managed_variable_find(const struct module *module, const char *name, void **address, size_t *size);
