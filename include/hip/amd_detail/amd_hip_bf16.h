/* A name of AMD's inner headers that programs include. */
#include "../hip_bf16.h"
