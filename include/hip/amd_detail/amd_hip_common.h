/* A name of AMD's inner headers that programs include. */
#include "../hip_common.h"
