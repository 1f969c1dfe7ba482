/*
 * System calls that do not go through the C library, such as liburing's. Linux's "syscall user dispatch" turns each
 * into a SIGSYS. The handler prepares the memory, and lets the instruction run again in its own place, with the
 * dispatch off and the trap flag set. Before Linux 5.11 these calls are not seen.
 */
#pragma once

#include "checker/base.h"

/* Call it, under the lock, before a page is protected. fault_prepare() has succeeded. */
void raw_calls_prepare(void);
/* For a new thread, before it runs the program's code. No lock. */
void raw_calls_begin_thread(void);
/* For the handler of SIGTRAP. No lock. */
void raw_call_ends(void);

/* No lock. */
bool is_in_c_library(uintptr_t code);
