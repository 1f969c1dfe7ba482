# From code addresses to source lines. hip-run --counters uses these too.
source_line_sources = files('device_code.c', 'names.c', 'source.c', 'support.c')

report_sources = source_line_sources + files('finding.c', 'host_site.c', 'kinds.c', 'report.c', 'status.c', 'text.c')
