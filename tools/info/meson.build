hip_info = executable(
  'hip-info',
  files('checks.c', 'devices.c', 'driver.c', 'main.c', 'output.c', 'self_test.c', 'trial.c'),
  include_directories: src_include,
  dependencies: [hip_dep, tools_common_dep, tool_kernels_dep, dependency('libhsakmt')],
  install: true,
  install_rpath: (bindir_to_prefix.startswith('/') ? '' : '$ORIGIN/') + bindir_to_prefix / get_option('libdir'),
)
install_man('hip-info.1')
