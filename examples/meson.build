# tests/examples runs each of these. They carry code for both of the virtual GPU's targets.
example_flags = 'gfx1030' in gpu_targets ? [] : ['--offload-arch=gfx1030']

# These link the drop-in's soname, so that hip-run can put them on AMD's runtime too.
example_dep = declare_dependency(link_with: layer_libs['6'], include_directories: hip_include, dependencies: cxx_runtime_dep)

# The demo shows a program that knows nothing of libhip, where there is a compiler to build one.
demo = executable(
  'demo',
  (have_hipcc ? hipcc_objects : hip_objects).process('demo.hip', extra_args: example_flags),
  'png.c',
  dependencies: [dependency('zlib'), cxx_runtime_dep, have_hipcc ? amd_runtime_dep : example_dep],
)

streams_example = executable('streams', hip_objects.process('streams.hip', extra_args: example_flags), dependencies: example_dep)

module_example = executable('module', 'module.c', dependencies: example_dep)
module_example_code = custom_target(
  input: 'module_kernel.hip',
  output: 'module_kernel.co',
  command: [hipcxx, hipcxx_flags, gpu_target_flags, example_flags, '--cuda-device-only', '@INPUT@', '-o', '@OUTPUT@'],
  build_by_default: true,
)

mpi_dep = dependency('ompi-c', required: get_option('test_require_all'))
if mpi_dep.found()
  mpi_flags = ['-DOMPI_SKIP_MPICXX', '-isystem', mpi_dep.get_variable('includedir')]
  halo_example = executable(
    'halo',
    hip_objects.process('halo.hip', extra_args: example_flags + mpi_flags),
    dependencies: [example_dep, mpi_dep],
  )
endif
