hip_run = executable(
  'hip-run',
  files('main.c', 'records.c', 'summary.c', 'supervise.c', 'timeline.c', 'trace.c'),
  include_directories: src_include,
  dependencies: [tools_common_dep, dl_dep],
  install: true,
)
install_man('hip-run.1')
