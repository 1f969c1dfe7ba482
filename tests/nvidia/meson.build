# The examples and the tests of the kernel language, built with nvcc, and the tests of this platform's headers.
static_library('uses-every-name', nvidia_headers[2], dependencies: hip_dep)
test(
  'nvidia-install',
  find_program('install.sh'),
  args: [meson.project_build_root(), meson.current_source_dir()],
  depends: nvidia_headers,
  suite: 'unit',
  timeout: 300,
)

examples_dir = meson.project_source_root() / 'examples'
kernel_program_deps = [hip_dep, cxx_runtime_dep, dl_dep, threads_dep]

zlib_dep = dependency('zlib', required: false)
if zlib_dep.found()
  demo = executable(
    'demo',
    hip_objects.process(examples_dir / 'demo.hip'),
    examples_dir / 'png.c',
    dependencies: [kernel_program_deps, zlib_dep],
  )
  test('example-demo', demo, args: meson.current_build_dir() / 'demo.png', suite: 'gpu')
endif

streams = executable('streams', hip_objects.process(examples_dir / 'streams.hip'), dependencies: kernel_program_deps)
test('example-streams', streams, suite: 'gpu')

module_kernel = custom_target(
  input: examples_dir / 'module_kernel.hip',
  output: 'module_kernel.fatbin',
  command: [nvcc, nvcc_flags, nvcc_target_flags, '-fatbin', '@INPUT@', '-o', '@OUTPUT@'],
  depends: nvidia_headers,
  build_by_default: true,
)
module = executable('module', examples_dir / 'module.c', dependencies: [hip_dep, m_dep])
test('example-module', module, args: module_kernel, suite: 'gpu')

mpi_dep = dependency('ompi-c', required: false)
mpirun = find_program('mpirun', required: false)
if mpi_dep.found() and mpirun.found()
  mpi_flags = ['-DOMPI_SKIP_MPICXX', '-isystem', mpi_dep.get_variable('includedir')]
  halo = executable(
    'halo',
    hip_objects.process(examples_dir / 'halo.hip', extra_args: mpi_flags),
    dependencies: [kernel_program_deps, mpi_dep],
  )
  test('example-halo', mpirun, args: ['--allow-run-as-root', '--oversubscribe', '-n', '2', halo], suite: 'gpu')
endif

kernel_harness = static_library('kernel-harness', '../kernels/compare.c', link_whole: harness_lib)
foreach name : ['ordinary', 'language', 'services', 'program_2016']
  program = executable(
    name,
    hip_objects.process('../kernels' / name + '.hip'),
    link_with: kernel_harness,
    dependencies: kernel_program_deps,
  )
  test('kernels-' + name, program, suite: 'gpu', timeout: 120)
endforeach

# The match and reduce functions need an Ampere GPU. CUDA warns of the variables that one case leaves unset on purpose.
# Its own cuda_fp4.hpp has unused parameters.
foreach name, flags : {'numbers': ['-Xcompiler=-Wno-unused-parameter'], 'collectives': ['-diag-suppress=549'], 'textures': []}
  objects = hip_objects.process('../kernels' / name + '.hip', extra_args: flags + (nvcc_target_flags == [] ? ['-arch=compute_80'] : []))
  program = executable(name, objects, link_with: kernel_harness, dependencies: kernel_program_deps)
  test('kernels-' + name, program, suite: 'gpu', timeout: 120)
endforeach
