/* Which findings the user wants to see: filters and suppressions. It needs report_lock(). */
#pragma once

#include "checker/report/finding.h"

bool selection_filters_out(const struct finding *finding);

/* The first rule that suppresses the finding, counted from 1 through all the user's files. 0 if none does. */
size_t selection_find_rule(const struct finding *finding);

/* The lines of a rule that suppresses this finding and little else. The caller frees them. */
char *selection_rule_for(const struct finding *finding);
