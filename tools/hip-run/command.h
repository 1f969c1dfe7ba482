/* What can be learnt of a command from its files, before it runs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct command_files {
    char **paths; /* the program, and then the libraries that it starts with */
    size_t count, capacity;
};

/* Asks the loader, under the present environment. There are none for a script, or a command that is not found. */
struct command_files command_files(const char *name);
void command_files_release(struct command_files *files);

bool command_is_static(const char *name);

/* Says so if the loader will not let hip-run into the command. With `must_see`, that is a failure. */
void command_check_reach(const char *name, bool must_see);
