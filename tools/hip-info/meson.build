# Debian sid has no libhsakmt outside ROCr.
hsakmt_dep = dependency('libhsakmt', required: false)
hip_info = executable(
  'hip-info',
  files('checks.c', 'devices.c', 'main.c', 'output.c', 'self_test.c', 'trial.c'),
  hsakmt_dep.found() ? 'driver.c' : 'no_driver.c',
  include_directories: src_include,
  dependencies: [hip_dep, tools_common_dep, tool_kernels_dep, hsakmt_dep],
  install: true,
  install_rpath: (bindir_to_prefix.startswith('/') ? '' : '$ORIGIN/') + bindir_to_prefix / get_option('libdir'),
)
install_man('hip-info.1')
