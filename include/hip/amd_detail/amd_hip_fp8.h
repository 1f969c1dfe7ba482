/* A name of AMD's inner headers that programs include. */
#include "../hip_fp8.h"
