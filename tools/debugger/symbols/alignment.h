/* Works out a variable's alignment from its debug information, which records only those that the source spells out. */
#pragma once

#include <elfutils/libdw.h>

/* The widest access to shared memory. The compiler aligns a variable to its size up to this, whatever its type. */
#define WIDEST_ACCESS 16

/* 0 if it cannot be told. An alignment of WIDEST_ACCESS or less that the source does not spell out may be given as 1.
 */
uint64_t alignment_of_variable(Dwarf_Die *variable);
