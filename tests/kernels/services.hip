// What a kernel asks of the runtime while it runs. It builds against AMD's headers and device libraries, and ours.
#include "services/heap.hpp"
#include "services/print.hpp"
