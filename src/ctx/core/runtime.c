#include "ctx/core/runtime.h"

atomic_uint runtime_gate = RUNTIME_GATE_NOT_READY;
bool runtime_forked;
atomic_bool runtime_exiting;
