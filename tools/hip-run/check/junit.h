/* The findings as JUnit XML, which CI systems show as test results. Both functions exit with a message if they fail. */
#pragma once

#include "common/json.h"

/* Loads the module that writes XML. */
void junit_prepare(void);

/* `document` is the report of --json. */
void junit_write(const json_t *document, FILE *file);
