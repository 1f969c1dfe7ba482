/* What the command-line tools share: their messages, and how they read the values of flags. */
#pragma once

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdnoreturn.h>

/*
 * Names the tool in messages, and sets the exit status of cli_fail(). Call it before any file is opened. From then on,
 * Jansson fails the tool when memory runs out, so its results need no check.
 */
void cli_init(const char *name, int failure_status);

/* Prints "NAME: ..." on stderr as one line, with control characters replaced. */
__attribute__((format(printf, 1, 2))) void cli_note(const char *format, ...);
__attribute__((format(printf, 1, 2))) noreturn void cli_fail(const char *format, ...);

/* Gives `memory`, or fails if it is NULL. */
void *cli_need(void *memory);
/* The same for an allocation that only says whether it succeeded. */
void cli_require_memory(bool allocated);

/* Formats a new string, which the caller frees. */
__attribute__((format(printf, 1, 2))) char *cli_format(const char *format, ...);

/* The entries that end every table of flags. cli_next_flag() handles --help and --version itself. */
#define CLI_COMMON_FLAGS {"help", no_argument, NULL, 'h'}, {"version", no_argument, NULL, 'V'}, {0}

/* The `val` of the next flag, or -1 at the first word that is no flag. Exits on --help, --version and mistakes. */
int cli_next_flag(int argc, char **argv, const struct option *flags, const char *help);

/* These two read the value of `flag`. They allow spaces round it, and exit with a message if it is not understood. */
uint64_t cli_number(const char *flag, const char *text, uint64_t min, uint64_t max);
/* Gives the index of `text`, in any letter case, in `choices`, which ends with NULL. */
int cli_choice(const char *flag, const char *text, const char *const *choices);

/* Gives `status`, or fails if standard output could not be written. */
int cli_finish(int status);
