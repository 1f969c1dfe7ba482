/* A name of AMD's inner headers that programs include. */
#include "../hip_runtime_api.h"
