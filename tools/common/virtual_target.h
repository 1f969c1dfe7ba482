/* The target id that a chip of the virtual GPU has under hip-run. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "vgpu/base/chips.h"

/* Whether the program asks ROCr for GPUs that retry their page faults. */
static inline bool virtual_target_wants_xnack(void)
{
    const char *value = getenv("HSA_XNACK");
    return value && strcmp(value, "1") == 0;
}

/* The caller frees it. Only the Instinct cards, which are those with ECC on their SRAM, have features. */
static inline char *virtual_target_id(const struct chip *chip)
{
    if (!chip->has_sram_ecc)
        return cli_format("%s", chip->name);
    return cli_format("%s:sramecc+:xnack%c", chip->name, virtual_target_wants_xnack() ? '+' : '-');
}
