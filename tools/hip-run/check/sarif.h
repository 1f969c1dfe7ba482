/* The findings as SARIF 2.1.0, which code hosts and editors show beside the source. */
#pragma once

#include "common/json.h"

/* `document` is the report of --json. Files under the current folder get paths relative to it. */
json_t *sarif_of_document(const json_t *document);
