subdir('device')
subdir('hang')
subdir('host')
subdir('report')

check_lib = shared_module(
  'hip-check',
  device_sources,
  hang_sources,
  host_sources,
  report_sources,
  files('base.c', 'debugger.c', 'rocr.c', 'shadow/origin.c', 'shadow/tally.c', 'shadow/written.c'),
  # The loops over lanes and words need more than the cheapest kind of vectorizing.
  c_args: cc.get_supported_arguments('-ftree-vectorize', '-fvect-cost-model=dynamic'),
  include_directories: [include_directories('..', '../vgpu'), hip_include, src_include],
  dependencies: [threads_dep, dl_dep, elf_dep, dependency('libdw'), json_dep, demangle_dep, zydis_dep],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: private_libdir,
)

adapter_hooks = custom_target(command: [gen_api, 'adapter', '@OUTPUT@'], output: 'adapter_hooks.c', depfile: 'adapter_hooks.d')
check_system_lib = shared_module(
  'hip-check-system',
  files('system/adapter.c', 'system/lookup.c'),
  adapter_hooks,
  include_directories: [include_directories('..'), hip_include, src_include],
  dependencies: [threads_dep, dl_dep],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: private_libdir,
)
