/* The GPUs as PCI devices and DRM cards, in sysfs and /dev/dri: what libdrm, the SMI libraries and RCCL read. */
#pragma once

void cards_add_files(void);
