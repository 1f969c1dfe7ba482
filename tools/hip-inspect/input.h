/* Tells the kind of a file, and reads the GPU code in it. */
#pragma once

#include "hip-inspect/contents.h"

/* Exits with a message if the file cannot be read or is of no known kind. */
void input_read(const char *path, struct contents *contents);
