/*
 * The state of an interprocess event, in memory that the processes share. HSA's own shared signals can only be spun
 * on, so the hosts pass the word: a callback publishes each record, and a waiting stream is held by a callback too.
 */
#pragma once

#include "ctx/stream/stream.h"

struct shared_event;

hipError_t shared_event_create(struct shared_event **out);
hipError_t shared_event_open(const hipIpcEventHandle_t *handle, struct shared_event **out);
void shared_event_export(const struct shared_event *event, hipIpcEventHandle_t *handle);
struct shared_event *shared_event_retain(struct shared_event *event);
/* Drops a reference, and accepts NULL. Queued records and waits hold their own. */
void shared_event_release(struct shared_event *event);

hipError_t shared_event_record(struct shared_event *event, struct stream *stream);
/* `deadline` is 0, to ask, or HB_FOREVER. A wait fails if the recording process ends first. */
hipError_t shared_event_wait(struct shared_event *event, uint64_t deadline);
hipError_t shared_event_hold_stream(struct shared_event *event, struct stream *stream);
