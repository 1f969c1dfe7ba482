/* The files under /dev, /sys and /proc that the driver would provide. These functions take the device's lock. */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <sys/stat.h>

/* Cheap, and starts nothing: every program under the preload asks it of every path. */
bool files_cover(const char *path);

/* These two return a negative errno on failure. */
int files_open(const char *path, int flags);
int files_status(const char *path, struct stat *status);

/* The stream is a real one, of another directory, so that libc can close it. */
DIR *files_open_directory(const char *path);
/* False when the stream is not one of ours. */
bool files_read_directory(DIR *stream, struct dirent **entry);
void files_close_directory(DIR *stream);
