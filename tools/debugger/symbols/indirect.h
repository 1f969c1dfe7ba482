/*
 * The symbol NAME of a __managed__ variable holds a pointer to it, and NAME.managed its initial value. Clang gives the
 * latter as its location. The true one takes one more byte, a DW_OP_deref, and no entry may move. That byte is taken
 * from the reference to its type: in a code object with such variables, every external variable's reference becomes a
 * LEB128 number. The others' are padded to the four bytes that they had.
 */
#pragma once

#include "debugger/symbols/expression.h"

struct indirect_variable {
    uint64_t pointer_address;
    uint64_t initial_address;
};

struct indirect_variables {
    struct image *image;
    struct indirect_variable *items; /* The caller frees it. */
    size_t count;
    bool has_new_forms;
};

/* Finds the variables, and changes the abbreviations. Every entry must then be given to indirect_rewrite(). */
struct indirect_variables indirect_prepare(struct image *image, Elf_Data *symbols, size_t names_index);
/* `location` is NULL if the entry has none. It is not valid afterwards. */
void indirect_rewrite(const struct indirect_variables *variables, Dwarf_Die *entry, const struct expression *location);
