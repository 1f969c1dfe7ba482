/*
 * Catches the host's accesses to protected pages. The access is let through, with the processor's trap flag set, and
 * the page is protected again after that one instruction.
 */
#pragma once

#include "checker/host/allocation.h"

/* Installs the handlers, once. False if pages cannot be protected in this process, as under a debugger. */
bool fault_prepare(void);

/* Protects the host's mapping of device memory. fault_prepare() has succeeded. */
void fault_hide_from_host(struct allocation *allocation);
