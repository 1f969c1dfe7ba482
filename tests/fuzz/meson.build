# Never linked. It keeps the targets compiling, and gives the linter their flags.
static_library(
  'fuzz-targets',
  files('bundle.c', 'compressed.c', 'decoder.c', 'ipc.c', 'metadata.c', 'object.c', 'printf.c', 'trace.c'),
  include_directories: [src_include, hip_include, tools_include, include_directories('../../tools/vgpu')],
  dependencies: codeobj_libraries,
)

test(
  'fuzz',
  find_program('run'),
  args: ['--runs', '10000', '--seed', '1', '--build', meson.project_build_root()],
  depends: [codeobj_samples, vgpu_isa_library],
  suite: 'long',
  timeout: 300,
)
