/* Copies that no GPU can do by itself. They go through pinned buffers, which each device pools, or pin the pages. */
#pragma once

#include "ctx/copy/transfer.h"

#define STAGING_SIZE MIB

/* From pageable memory, which is read before this returns. */
hipError_t staging_upload(struct stream *stream, const struct place *to, const struct place *from,
                          struct hb_extent extent);
/* To pageable memory, which is written before this returns. */
hipError_t staging_download(struct stream *stream, const struct place *to, const struct place *from,
                            struct hb_extent extent);
/*
 * Between two GPUs that map nothing of each other; or from or to pageable memory, which a callback reads or writes when
 * the stream comes to it. It does not wait for the stream.
 */
hipError_t staging_copy_in_turn(struct stream *stream, const struct place *to, const struct place *from,
                                struct hb_extent extent);
/* A fill by copies, for a GPU that has no fill kernel of ours. */
hipError_t staging_fill(struct stream *stream, const struct place *to, uint32_t pattern, struct hb_extent extent);

/* The CPU's copy between two places in host memory. */
void staging_copy_on_host(const struct place *to, const struct place *from, struct hb_extent extent);

/*
 * Copies a large range between pageable and device memory by pinning the pages for the time of the copy, and waits.
 * `*done` is how far it came: pages that cannot be pinned, such as read-only ones, stop it with no error.
 */
hipError_t pinning_copy(struct stream *stream, const struct place *to, const struct place *from, size_t size,
                        size_t *done);
