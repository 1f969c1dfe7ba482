#include "ctx/core/host_epoch.h"

_Alignas(CACHE_LINE) _Atomic uint64_t host_epoch;
_Atomic bool host_epoch_counts_markers;
