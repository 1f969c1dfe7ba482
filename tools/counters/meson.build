# The library that hip-run --counters preloads (docs/counters.md).
counters_lib = shared_module(
  'hip-counters',
  report_base_sources,
  files('divergence.c', 'kernels.c', 'memory.c', 'observe.c', 'occupancy.c', 'record.c', 'rules.c', 'table.c', 'wrap_hsa.c'),
  dependencies: [threads_dep, dl_dep, elf_dep, dependency('libdw'), json_dep, demangle_dep, codeobj_dep, vgpu_settings_dep],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: private_libdir,
)
