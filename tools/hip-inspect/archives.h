/* Reads code that is in kpack archives, one code object at a time. */
#pragma once

#include "hip-inspect/contents.h"

/* The file is an archive: reads all that is in it. */
void archives_read_file(struct contents *contents);

/* The file is a binary that holds this reference: reads its code for every target for which there is an archive. */
void archives_follow_reference(struct contents *contents, const void *data, size_t size);
