/* Each circle of a host thread is proved alone. This finds out whether something else may change the memory that it
 * uses. */
#pragma once

#include "checker/hang/threads.h"
#include "gpu/standstill.h"

/* Whether a circle shares changing memory with another, with the GPU, or any memory with another process. */
bool circles_have_contact(const struct host_watch *host, const struct vgpu_picture *picture);
