/* C++ names as people read and type them. */
#pragma once

#include <stdbool.h>

/* The demangled name, or a copy of one that is not C++'s. The result lasts for ever. Needs report_lock(). */
const char *name_readable(const char *name);

/*
 * "ns::fill" for "void ns::fill<int>(int*)", or "ns::fill<int>" with its template arguments. The caller frees it.
 */
char *name_short(const char *readable, bool with_template_arguments);

/* What follows the outermost namespace or class of a short name. NULL if it has none. */
const char *name_without_scope(const char *name);
