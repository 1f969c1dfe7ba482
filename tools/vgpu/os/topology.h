/* The machine as the compute driver describes it in sysfs. */
#pragma once

#include "base/device.h"

#define AMD_VENDOR_ID 0x1002U
#define VBIOS_NAME "libhip-virtual"
#define SIMDS_PER_UNIT 4U
#define GWS_RESOURCES 64U
#define HARDWARE_QUEUES 24U
#define SHADER_CLOCK_MHZ 1000U

void topology_add_files(void);

uint32_t topology_pci_bus(const struct gpu *gpu);
uint64_t topology_unique_id(const struct gpu *gpu);
/* 0 when the GPU is not on xGMI. */
uint64_t topology_hive_id(const struct gpu *gpu);
