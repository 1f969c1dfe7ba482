# From code addresses to source lines, and the way back to hip-run. The library for --counters uses these too.
report_base_sources = files('device_code.c', 'names.c', 'rocr.c', 'source.c', 'spool.c', 'support.c')

# hip-run uses these too: it refuses a bad suppression file before the command starts, and writes the report files.
report_shared_sources = files('kinds.c', 'pattern.c', 'printable.c', 'suppressions.c')

report_sources = report_base_sources + report_shared_sources + files(
  'finding.c',
  'host_site.c',
  'record.c',
  'report.c',
  'selection.c',
  'status.c',
  'text.c',
)
