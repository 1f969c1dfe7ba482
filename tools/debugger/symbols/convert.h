/* Makes a symbol file for an x86-64 gdb from a code object with debug information. stage.h explains the scheme. */
#pragma once

#include "codeobj/codeobj.h"

/*
 * Returns the file's bytes, which the caller frees, or NULL. `problem` then says why, and is empty for a code object
 * that was built without -g.
 */
void *convert(const struct co_image *code, size_t *size, struct co_error *problem);
