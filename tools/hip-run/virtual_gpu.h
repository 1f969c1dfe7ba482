/* Puts the command on the virtual GPU, whose settings are in the VGPU_* variables by now. */
#pragma once

/*
 * Chooses a target unless one is set, and exits with a message if the settings or the command's ROCr cannot work.
 * `why_no_gpu` is given when the user did not ask for the virtual GPU. Call it once the runtime is selected.
 */
void virtual_gpu_select(const char *command, const char *why_no_gpu);
