/* The handshake by which a queue gets scratch memory from ROCr, and gives it back. Under the device's lock. */
#pragma once

#include "base/records.h"

/* False while ROCr has yet to answer, or a kernel uses scratch that must then be given back. */
bool scratch_is_settled(struct queue *queue);
bool scratch_is_ready(const struct packet *packet);
void scratch_request(const struct packet *packet);
void scratch_after_dispatch(struct queue *queue);

uint32_t scratch_wave_bytes(const struct queue *queue);
uint32_t scratch_wave_count(const struct queue *queue);
