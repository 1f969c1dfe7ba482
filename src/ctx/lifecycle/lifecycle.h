/* The start of the one runtime of the process, and what ends things: a reset, a fault, and exit. */
#pragma once

#include "ctx/core/device.h"

/* Reads the environment, once, and sets RUNTIME_GATE_TRACE if it asks for that. Does not touch the GPU. */
void runtime_configure(void);
/* Starts ROCr and finds the devices, once. Every later call gives the same answer, except in a forked child. */
hipError_t runtime_start(void);

/* Waits for the device's work, frees all that the program made on it, and restores its settings. */
hipError_t device_reset(struct device *device);

struct hb_fault;

/* For hb_fault_listen(): tells the user of a fault. False for a GPU that is not among the devices. */
bool fault_report(const struct hb_fault *fault);

/* For atexit(). Nothing is freed and ROCr stays up, since destructors that run later may still make HIP calls. */
void exit_finish_work(void);
