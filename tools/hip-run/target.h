/* Which chip the virtual GPU is for a command. */
#pragma once

#include "hip-run/command.h"
#include "vgpu/base/chips.h"

/*
 * The chip that suits the code in the files best. NULL if they hold none that a chip could take, with a message if
 * they hold other code.
 */
const struct chip *target_choose(const struct command_files *files);

/* The ROCr among the files, if it is too old for the chip. Otherwise NULL. */
const char *target_rocr_too_old(const struct command_files *files, const struct chip *chip);
