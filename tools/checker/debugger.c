/* Under hip-run --debug --check, makes gdb stop at each error that is shown. */
#include "checker/report/report.h"
#include "debugger/stop.h"

static void stop_in_gdb(const struct report *report)
{
    hip_debug_stop(report->at.pc, report->at.block, report->at.thread);
}

__attribute__((constructor)) static void start(void)
{
    if (hip_debug_stop)
        report_on_error(stop_in_gdb);
}
