/* The log that VGPU_LOG asks for (rule 26): one JSON object a line. Under the device's lock. */
#pragma once

#include "base/records.h"
#include "memory/buffer.h"

void packet_log_open(void);
void packet_log_close(void);

void packet_log_buffer(const char *event, const struct buffer *buffer);
/* A negative priority is left out. */
void packet_log_queue(const char *event, const struct queue *queue, int64_t priority);
void packet_log_aql(const struct packet *packet, const char *type);
void packet_log_kernel_end(const struct packet *packet, uint64_t wave_instructions);
/* The addresses and the size are 0 where the packet has none. */
void packet_log_sdma(const struct packet *packet, const char *type, uint64_t destination, uint64_t source,
                     uint64_t size);
