/* HSA signals, as the command processor and the SDMA engines use them. Under the device's lock. */
#pragma once

#include "base/records.h"

/* The signal's memory. For a bad handle, raises a memory fault and returns NULL. */
struct aql_signal *signal_find(const struct queue *queue, uint64_t handle);
int64_t signal_value(const struct aql_signal *signal);
void signal_set(struct queue *queue, uint64_t handle, int64_t value);
/* Subtracts 1 from the packet's completion signal, if it has one. */
void signal_complete(const struct packet *packet);
void signal_reached_zero(uint64_t handle);

void dependency_begin(struct dependency *dependency, const struct queue *queue, uint64_t handle);
/* True once the signal is 0, and the dependency is then ended. */
bool dependency_is_met(struct dependency *dependency, const struct packet *packet);
void dependency_end(struct dependency *dependency);
void signal_forget_all(void);
