/* The kernel driver's view of the machine, through libhsakmt. */
#pragma once

#include "output.h"

struct driver_view;

/*
 * Newer ROCr holds a private copy of libhsakmt, and two copies cannot share a process. So this asks in a child, and has
 * to come before the first call of HIP. The view lives as long as the process.
 */
const struct driver_view *driver_read(void);

bool driver_has_gpu(const struct driver_view *view);
void driver_write(const struct driver_view *view, struct output *output);
