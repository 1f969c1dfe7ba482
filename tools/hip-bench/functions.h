/* For --functions: which functions the counted instructions belong to. */
#pragma once

#include <stdint.h>

/* Safe in a signal handler. */
void functions_visit(uintptr_t address);

/* Prints the functions on stderr, the most costly first, with their instructions for each of `calls` calls. */
void functions_print(const char *row, const char *subject, uint64_t calls);
