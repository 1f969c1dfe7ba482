#pragma once

#include "ctx/copy/transfer.h"

/*
 * Copies a large range between pageable and device memory by pinning the pages for the time of the copy, and waits.
 * `*done` is how far it came: pages that cannot be pinned, such as read-only ones, stop it with no error.
 */
hipError_t pinning_copy(struct stream *stream, const struct place *to, const struct place *from, size_t size,
                        size_t *done);
