#pragma once

#include <stdbool.h>

/* Starts a detached thread that takes none of the program's signals. `name` has at most 15 characters. */
bool spawn_thread(const char *name, void *(*run)(void *), void *data);
