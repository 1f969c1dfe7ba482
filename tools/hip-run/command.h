/* What can be learnt of a command from its files, before it runs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct command_files {
    char **paths; /* the program, and then the libraries that it starts with */
    size_t count, capacity;
};

/*
 * Lists the files that the loader would map, under the present environment. The list is empty for a script, and for a
 * command that is not found.
 */
struct command_files command_files(const char *name);
void command_files_release(struct command_files *files);

bool command_is_static(const char *name);

/*
 * Prints a message if the loader will ignore hip-run's variables for the command. With `must_see`, hip-run then exits.
 */
void command_check_reach(const char *name, bool must_see);
