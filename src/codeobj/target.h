/* Target ids: a processor and its features, as in "gfx90a:sramecc+:xnack-". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "codeobj/codeobj.h"

#define CO_TARGET_SIZE (CO_MAX_ID_LENGTH + 1)

/* The target id within an ISA name or a bundle entry's id; all of `name` if that is not for AMD machine code. */
const char *co_target_of_name(const char *name);

/* Writes the target id that an ELF header gives. False, and an empty id, for a processor that we do not know. */
bool co_target_of_elf(unsigned version, uint32_t flags, char target[CO_TARGET_SIZE]);

/* Zero if code for `code` cannot run on `gpu`, else a rank that is higher for a closer fit. */
unsigned co_target_fit(const char *code, const char *gpu, bool generic_ok);

bool co_target_same_processor(const char *first, const char *second);

/* The processor or its generic target, times three settings (on, off, any) for each of two features. */
#define CO_MAX_FITTING_TARGETS 18

/* Writes each target id whose code runs on `gpu`, the closest fit first, and gives their number. */
size_t co_targets_that_fit(const char *gpu, char targets[CO_MAX_FITTING_TARGETS][CO_TARGET_SIZE]);
