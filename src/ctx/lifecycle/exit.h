/* What happens when the process exits, and when a thread does. */
#pragma once

/* For atexit(). Nothing is freed and ROCr stays up, since destructors that run later may still make HIP calls. */
void exit_finish_work(void);
