# Never linked. It keeps the targets compiling, and gives the linter their flags.
static_library(
  'fuzz-targets',
  files(
    'bundle.c',
    'compressed.c',
    'decoder.c',
    'devices.c',
    'dwarf.c',
    'flags.c',
    'inspect.c',
    'ipc.c',
    'kpack.c',
    'kpack_reference.c',
    'metadata.c',
    'object.c',
    'options.c',
    'pci.c',
    'printf.c',
    'settings.c',
    'support/budget.c',
    'support/surroundings.c',
    'spelling.c',
    'spool.c',
    'suppressions.c',
    'symbols.c',
    'takeover.c',
    'target.c',
    'trace.c',
  ),
  shims_header,
  include_directories: [src_include, hip_include, tools_include, include_directories('../../tools/vgpu')],
  dependencies: [codeobj_libraries, dependency('libxml-2.0', include_type: 'system')],
)

# A small library with a search path, a library that it needs, and a symbol version like those of HIP.
takeover_seed = custom_target(
  output: 'takeover-seed.so',
  command: [
    hipcxx, '-x', 'c', '/dev/null', '-shared', '-s', '-nostartfiles', '-o', '@OUTPUT@',
    '-Wl,--no-as-needed,--default-symver,-soname,hip_5.7,-rpath,$ORIGIN/../lib:/opt,-z,noseparate-code',
  ],
)

test(
  'fuzz',
  find_program('run'),
  args: ['--runs', '10000', '--seed', '1', '--build', meson.project_build_root()],
  depends: [codeobj_samples, kpack_seeds, kpack_seed_objects, takeover_seed, glue, vgpu_isa_library],
  suite: 'long',
  timeout: 300,
)
