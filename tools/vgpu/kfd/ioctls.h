/* The entry to every ioctl of /dev/kfd and the render nodes. */
#pragma once

#include "base/device.h"

/* Takes the device's lock. */
int ioctl_run(struct gpu *gpu, unsigned long request, void *arguments);
void ioctl_check_settings(void);
void ioctl_forget_counts(void);
