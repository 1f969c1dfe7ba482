#include "ctx/launch/function.h"

HANDLE_TABLE(function_table, HANDLE_FUNCTION, struct function);
