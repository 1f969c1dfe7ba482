// printf alone, to be built with -mprintf-kind=buffered.
#include "services/print.hpp"
