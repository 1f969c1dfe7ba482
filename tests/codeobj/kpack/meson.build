# Generic targets need version 6, of which clang 19 warns.
unit_flags = ['--offload-arch=gfx90a', '--offload-arch=gfx10-3-generic', '-mcode-object-version=6', '-w']
units = {}
foreach kind, flags : {'separate': [], 'rdc': ['-fgpu-rdc']}
  objects = []
  foreach number : ['0', '1']
    objects += custom_target(
      input: 'unit.hip',
      output: f'@kind@-@number@.o',
      depfile: f'@kind@-@number@.d',
      command: [
        hipcxx, hipcxx_flags, unit_flags, flags, '-DUNIT=' + number, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@',
        '-o', '@OUTPUT@',
      ],
    )
  endforeach
  units += {kind: objects}
endforeach

# The libraries take HIP from the program that opens them.
separate_library = shared_module('separate', units['separate'])
kpack_binaries = [
  executable('steps', 'steps.c', dependencies: [example_dep, dl_dep]),
  executable('program', 'steps.c', units['separate'], dependencies: [example_dep, dl_dep], export_dynamic: true, pie: true),
  separate_library,
  custom_target(
    input: units['rdc'],
    output: 'librdc.so',
    command: [hipcxx, '--hip-link', '-fgpu-rdc', '-no-hip-rt', '-nogpulib', '-shared', unit_flags, '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  ),
]

kpack_seeds = custom_target(
  input: [codeobj_samples[1], separate_library],
  output: ['plain.kpack', 'compressed.kpack', 'whole.kpack', 'reference', 'packed.so'],
  command: [find_program('packer.py'), '@INPUT@', '@OUTDIR@'],
)
kpack_seed_objects = [
  units['rdc'],
  custom_target(input: units['separate'][1], output: 'libunits.a', command: [find_program('ar'), 'rc', '@OUTPUT@', '@INPUT@']),
]

test(
  'kpack',
  find_program('kpack_test.py'),
  args: [launch.full_path(), hip_inspect.full_path(), meson.current_build_dir()],
  env: {'PYTHONDONTWRITEBYTECODE': '1'},
  depends: [launch_depends, hip_inspect, kpack_binaries],
  suite: 'virtual',
  timeout: 60,
)
