/* A name of AMD's inner headers that programs include. */
#include "../hip_vector_types.h"
