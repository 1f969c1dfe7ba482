/* The buffers of kernels built with -mprintf-kind=buffered. A launch has one to itself until it has been printed. */
#pragma once

#include "ctx/launch/function.h"
#include "ctx/launch/printf.h"

hipError_t printf_launch_begin(const struct function *function, struct printf_buffer **out);
/* Prints what is in the buffer, and takes it back. The kernel has ended, or was never launched. */
void printf_launch_end(const struct function *function, struct printf_buffer *buffer);
