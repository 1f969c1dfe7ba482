/* hip-run --debug: starts gdb, with the script and the library that let it stop in kernels. */
#pragma once

/* The program to debug: the command itself, or the one that it names if the command is gdb. */
const char *debug_program(char *const *command);

/* Call it once the virtual GPU is selected. */
void debug_select(void);

/* Gives gdb's command line, and moves what is meant for the program alone out of this process's environment. */
char **debug_command(char *const *command);
