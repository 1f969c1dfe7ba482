/*
 * The driver's stream of events for management tools. A client writes a mask of 8 bytes to its descriptor, with bit N -
 * 1 for event N, and reads a line of text for each event. Under the device's lock.
 */
#pragma once

#include "kfd/call.h"

int smi_events_open(const struct ioctl_call *call);
void smi_events_announce_fault(const struct gpu *gpu);
void smi_events_announce_reset(const struct gpu *gpu);
void smi_events_forget_all(void);
