llvm_mc = find_program('llvm-mc-19', required: get_option('test_require_all'))
isa_describe = executable('isa-describe', 'describe.c', dependencies: vgpu_isa_dep)
foreach target : llvm_mc.found() ? ['gfx90a', 'gfx1030'] : []
  test('isa-decoder-' + target, find_program('decoder.py'), args: [isa_describe, llvm_mc.full_path(), target], suite: 'unit')
endforeach

isa_families = executable(
  'isa-families',
  custom_target(
    input: 'families.hip',
    output: 'families.o',
    depfile: 'families.d',
    command: [
      [hipcxx, hipcxx_flags, '--offload-arch=gfx90a', '--offload-arch=gfx1030'],
      ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
    ],
  ),
  dependencies: [kernel_deps, example_dep],
  link_language: 'c',
)
foreach target, others : {'gfx90a': 'gfx1030_*', 'gfx1030': '@(gfx90a|mfma)_*'}
  foreach name, flags : {'': [[], []], '-portable': [[], []], '-control': [['--no-execute'], ['--control']]}
    test(
      f'isa-families-@target@@name@',
      launch,
      args: ['--virtual', '--arch', target, flags[0], '--', isa_families, '--except', others, flags[1]],
      env: name == '-portable' ? ['VGPU_AVX2=0'] : [],
      depends: launch_depends,
      suite: 'virtual',
    )
  endforeach
endforeach

isa_waves = executable('isa-waves', hip_objects.process('waves.hip'), dependencies: [kernel_deps, example_dep])
test('isa-waves', launch, args: ['--virtual', '--', isa_waves], depends: launch_depends, suite: 'virtual')
isa_wave_order = executable('isa-wave-order', hip_objects.process('wave_order.hip'), dependencies: example_dep)
test('isa-seeds', find_program('seeds'), args: [launch.full_path(), isa_wave_order], depends: launch_depends, suite: 'virtual')
