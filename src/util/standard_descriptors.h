#pragma once

#include <fcntl.h>
#include <unistd.h>

/*
 * A new descriptor takes the lowest free number. In a process whose stdout is closed, what the program prints would so
 * go into the next file that we, ROCr or the driver open. This gives each closed standard descriptor a stand-in, on
 * which reads and writes fail as before, and which a child does not inherit.
 */
static inline void standard_descriptors_reserve(void)
{
    int descriptor = 0;
    while (descriptor >= 0 && descriptor <= STDERR_FILENO)
        descriptor = open("/", O_PATH | O_CLOEXEC);
    if (descriptor >= 0)
        close(descriptor);
}
