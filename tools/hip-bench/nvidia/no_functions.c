/* Stands in for functions.c where there is no libdw. */
#include <stdio.h>

#include "functions.h"

void functions_visit(uintptr_t address)
{
    (void)address;
}

void functions_print(const char *row, const char *subject, uint64_t calls)
{
    (void)calls;
    fprintf(stderr, "hip-bench: cannot name the functions of %s on %s: it was built without libdw\n", row, subject);
}
