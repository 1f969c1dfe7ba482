/*
 * Proves that a host thread goes round in a circle, as one does that polls hipStreamQuery() or naps until a flag is
 * set. It is the proof of isa/spin/proof.h for x86: the thread comes back to the same registers and memory, but for
 * values that decide no branch and no address. So a loop that counts its tries or has a deadline is never proved.
 *
 * The thread makes the proof itself, one instruction at a time under the trap flag, and only when asked, which is while
 * the GPU is proved to stand still.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#include "checker/report/host_site.h"

struct taint;

/* For the thread itself. They take no lock, but to keep a backtrace as a proof begins. */

/* `caller` is the return address of the function that has napped. */
void circle_after_nap(uintptr_t caller);
/* The last thing in an outermost HIP call. A query is a call whose answer stays the same while the GPU stands still. */
void circle_after_call(bool was_query);
/* These two are for the handler of SIGTRAP. The first gives whether the signal was its own. */
bool circle_on_timer(const siginfo_t *information, ucontext_t *context);
/* Gives whether the trap flag is to stay set. */
bool circle_step(const ucontext_t *context);

/* For the thread that looks for hangs. */

struct circle_state {
    uint64_t proof; /* A number that no other proof has, or 0 if none holds. */
    uint64_t laps;
    bool polls;            /* The circle has a query in it. */
    struct host_site site; /* Where the proof began. */
};

/* The handler of SIGTRAP must be there. */
void circle_ask(int thread);
void circle_withdraw_all(void);
struct circle_state circle_of(int thread);

/* What a proved thread uses, or NULL. */
const struct taint *circle_memory(int thread);
