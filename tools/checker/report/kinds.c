#include "checker/report/kinds.h"

const struct report_kind_facts report_kinds[REPORT_KIND_COUNT] = {
#define KIND(constant, name, severity, title) {name, SEVERITY_##severity, title},
#include "checker/report/kinds.def"
#undef KIND
};
