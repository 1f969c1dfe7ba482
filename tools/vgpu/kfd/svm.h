/* Shared virtual memory without XNACK: ranges of the program's own memory that GPUs reach at the same addresses. */
#pragma once

#include "kfd/call.h"

int svm_attributes(const struct ioctl_call *call);
/* The program is about to unmap or replace these pages. Takes the device's lock, if there is any range. */
void svm_host_unmapped(uint64_t address, uint64_t size);
void svm_forget_all(void);
