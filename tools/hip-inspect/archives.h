/* Reads code that is in kpack archives, one code object at a time. */
#pragma once

#include "hip-inspect/contents.h"

/* Reads all the code in the inspected file, which is an archive. */
void archives_read_file(struct contents *contents);

/* Follows the inspected binary's reference to archives, and reads its code for every target that has one. */
void archives_follow_reference(struct contents *contents, const void *data, size_t size);
