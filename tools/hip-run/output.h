/* The files that the user has asked hip-run to write. Each function exits with a message if it fails. */
#pragma once

#include <stdio.h>

/* A file that is not wanted has no path, and is left alone by output_open(). */
struct output {
    const char *flag;
    const char *path;
    FILE *file;
};

/* Opens the file before the command starts, so that a bad path does not waste a long run. `mode` is "w" or "a". */
void output_open(struct output *output, const char *mode);
void output_close(struct output *output);

/*
 * For a file to which the command's processes append: empties it, and gives them its path in `variable`. The path is
 * made absolute, since they may change their folder.
 */
void output_share(const char *variable, const char *flag, const char *path);

/* Refuses later outputs that would overwrite this file, which the user has given as input. */
void output_protect(const char *flag, const char *path);
