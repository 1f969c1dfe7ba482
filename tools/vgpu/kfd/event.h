/* The driver's events, which interrupts fire and host threads sleep on. Under the device's lock. */
#pragma once

#include "kfd/call.h"

/*
 * Handles an interrupt as Linux does: fires the event if its mailbox has been written, and otherwise every event whose
 * mailbox has been (rule 16).
 */
void event_interrupt(uint32_t id);
void event_fire(uint32_t id);
void event_fire_exceptions(enum kfd_event_type type, const union kfd_event_payload *payload);

int event_create(const struct ioctl_call *call);
int event_destroy(const struct ioctl_call *call);
int event_set(const struct ioctl_call *call);
int event_reset(const struct ioctl_call *call);
/* Lets go of the lock while it sleeps. */
int event_wait(const struct ioctl_call *call);
void event_forget_all(void);
