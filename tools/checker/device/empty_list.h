/*
 * Lists to which a kernel appends nothing. No atomic then runs to show which word counts the items (see
 * shadow/tally.h), so the kernel's arguments must: one points to a lone zero, another to the list, and the kernel uses
 * neither.
 */
#pragma once

#include "checker/device/kernel.h"

/* Once for a launch, from one of its waves. */
void empty_list_note_arguments(struct kernel *kernel, const struct isa_host *host);
/* Under the checker's lock, before global_end_kernel(). */
void empty_list_end_kernel(const struct kernel *kernel);
