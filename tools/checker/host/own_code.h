/* Tells the code of the runtimes, the virtual GPU and the checker from the program's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Call it, under the lock, once the runtime is loaded. */
void own_code_find(void);
/* No lock. A signal handler may call it. */
bool is_own_code(uintptr_t address);
