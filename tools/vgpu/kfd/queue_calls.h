/* The ioctls that create, change and destroy queues. */
#pragma once

#include "kfd/call.h"

int queue_create(const struct ioctl_call *call);
int queue_destroy(const struct ioctl_call *call);
int queue_update(const struct ioctl_call *call);
int queue_set_cu_mask(const struct ioctl_call *call);
int queue_allocate_gws(const struct ioctl_call *call);
