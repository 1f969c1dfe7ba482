/* The start of the virtual driver in a process, and its fresh start in a forked child. */
#pragma once

/* Any thread may call it, any number of times. It ends the process if a setting is wrong. */
void driver_start(void);
