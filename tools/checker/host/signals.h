/*
 * The checker's handlers of SIGSEGV, SIGTRAP and SIGSYS must stay in front of the program's, and none of these signals
 * may be blocked. That of SIGINT stays in front too. So it takes the place of the C library's functions that could
 * change that, and shows the program its own handlers.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

/* With this set in a thread's flags, the processor raises SIGTRAP after each instruction. */
#define TRAP_FLAG 0x100

/* Gives whether the signal was the checker's. Any other goes on to the program. It may change errno. */
typedef bool signal_handler(const siginfo_t *information, ucontext_t *context);

/* For one of the four. False after a failure. */
bool signals_take(int number, signal_handler *handler);
/* In a thread that may have started with them blocked. */
void signals_unblock(void);

/* These give what the C library gets in place of the program's argument: `copy`, or NULL for NULL. */
const sigset_t *signals_without_ours(const sigset_t *set, sigset_t *copy);
/* The C library calls a timer's function with every signal blocked. */
const struct sigevent *signals_adapt_notice(const struct sigevent *notice, struct sigevent *copy);
