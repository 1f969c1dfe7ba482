/* ROCr's own copy and fill kernels. It loads code objects with them, so they must work where no kernel runs, and
 * a large library starts much sooner when the host does their work. */
#pragma once

#include "base/records.h"

bool blit_is_rocr_kernel(const struct packet *packet);
/* Whether it is one whose arguments are understood, in a run that has no use for seeing its waves. */
bool blit_is_left_to_host(const struct packet *packet);
/* Does what the kernel's arguments ask for, without the interpreter. */
void blit_run_on_host(const struct packet *packet);
