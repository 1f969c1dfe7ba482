/* A name of AMD's inner headers that programs include. */
#include "../hip_cooperative_groups.h"
