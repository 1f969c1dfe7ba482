/* The thread that looks for hangs starts with a process's first kernel or host function. */
#pragma once

/* For a thread of the device or the runtime. It may be called again. */
void monitor_start(void);
