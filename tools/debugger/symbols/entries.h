/* Changes the entries of .debug_info where gdb, which takes them for x86-64's, would misread them. */
#pragma once

#include "debugger/symbols/image.h"

void entries_rewrite(struct image *image, Elf_Data *symbols, size_t names_index);
