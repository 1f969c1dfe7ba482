/* The GPUs that a program could run on here. */
#pragma once

#include "hip-inspect/verdict.h"

/* Adds this machine's GPUs, as ROCr lists them. If there is none, it adds each target of the virtual GPU. */
void present_gpus_add(struct verdicts *verdicts);
