#pragma once

/*
 * Reads a list such as "2, GPU-8932f937, 0": indices, and UUIDs or unambiguous beginnings of them. Fills `order` with
 * indices into `uuids`, and gives their number. A NULL list selects all. As in CUDA the list ends at the first entry
 * that names no GPU; that gets a message naming `variable`, except for the customary -1.
 */
unsigned visible_devices(const char *variable, const char *list, const char *const *uuids, unsigned gpu_count,
                         unsigned *order);
