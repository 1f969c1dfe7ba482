/* A name of AMD's inner headers that programs include. */
#include "../api/host_defines.h"
