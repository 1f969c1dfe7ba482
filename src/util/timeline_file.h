/* Appends to the file of hip-run --trace. Any thread may call these at any time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "util/timeline_format.h"

/* Gives false, with a message, unless `path` is such a file. The others may be called only after it gave true. */
bool timeline_file_open(const char *path);

/*
 * Appends a copy of the `size` bytes at `record`, whose start it fills in, and of `text`. The copy stays mapped, so its
 * span can be completed later. NULL when the file is full.
 */
void *timeline_file_add(enum timeline_type type, const void *record, size_t size, const char *text);
/* Gives the place of the text, or 0. */
uint64_t timeline_file_add_text(const char *text);

/* The record's offset in the file, or 0 for NULL. */
uint64_t timeline_file_place(const void *record);
