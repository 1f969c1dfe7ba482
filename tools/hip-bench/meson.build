# The driver and the HIP rows know no platform. The NVIDIA platform builds them too.
bench_include = include_directories('.')
bench_driver_sources = files(
  'bug_report.c',
  'bus.c',
  'catalog.c',
  'main.c',
  'measure.c',
  'packets.c',
  'report.c',
  'stepper.c',
  'subjects.c',
  'worker.c',
)
bench_hip_sources = files('hip_figures.c', 'hip_graph.c', 'hip_launch.c', 'hip_memory.c', 'hip_module.c')

bench_dw_dep = dependency('libdw', required: not nvidia)
hip_bench = executable(
  'hip-bench',
  bench_driver_sources,
  bench_dw_dep.found() ? 'functions.c' : 'nvidia/no_functions.c',
  include_directories: src_include,
  dependencies: [tools_common_dep, bench_dw_dep, dl_dep, m_dep, threads_dep],
  export_dynamic: true,
  install: not nvidia,
)
if nvidia
  subdir('nvidia')
  subdir_done()
endif
install_man('hip-bench.1')

program_kernels_bundle = custom_target(
  input: 'program_kernels.hip',
  output: 'program_kernels.hipfb',
  command: [build_kernels, '--targets=gfx(9|1.)..', '--version=5', hipcxx, '@INPUT@', '@OUTPUT@'],
  depend_files: 'program_kernels.h',
)
program_kernels_source = custom_target(
  input: program_kernels_bundle,
  output: 'program_kernels.c',
  command: [embed, 'program_kernels', '@INPUT@', '@OUTPUT@'],
)

# Binding is lazy, so that a row which a runtime lacks does not keep the other rows from loading.
bench_modules = [
  shared_module(
    'hip-bench-hip',
    bench_hip_sources,
    files('platform_amd.c', 'program.c', 'program_graph.c', 'program_launch.c'),
    program_kernels_source,
    c_args: '-DBENCH_HAS_PROGRAM',
    include_directories: hip_include,
    dependencies: [tool_kernels_dep, dl_dep, threads_dep],
    link_args: '-Wl,-z,lazy',
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: private_libdir,
  ),
  shared_module(
    'hip-bench-hsa',
    'hsa_module.c',
    dependencies: [tool_kernels_dep, codeobj_dep, cc.find_library('hsa-runtime64')],
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: private_libdir,
  ),
]
