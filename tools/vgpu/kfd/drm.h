/* The render nodes: what libdrm asks at start, and the objects and mappings behind virtual memory management. */
#pragma once

#include "kfd/call.h"

int drm_version(const struct ioctl_call *call);
int drm_information(const struct ioctl_call *call);
int drm_import_object(const struct ioctl_call *call);
int drm_export_object(const struct ioctl_call *call);
int drm_close_object(const struct ioctl_call *call);
int drm_object_offset(const struct ioctl_call *call);
int drm_object_metadata(const struct ioctl_call *call);
int drm_describe_object(const struct ioctl_call *call);
int drm_map_object(const struct ioctl_call *call);
void drm_forget_all(void);
