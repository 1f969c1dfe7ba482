/* Lets the thread that looks for hangs print its picture before Ctrl-C takes effect. Only that thread calls these. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Puts a handler in front of the program's, unless the program ignores the signal. */
void interrupt_catch(void);
/* Whether the program has a handler for Ctrl-C, or for another signal by which a process is asked to do something. */
bool interrupt_is_handled(void);
/* Sleeps. Returns true, and at once, if there is an interrupt to answer. */
bool interrupt_wait(uint64_t milliseconds);
/* The interrupt now does what it would have done. */
void interrupt_pass_on(void);
