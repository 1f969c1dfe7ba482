# hip-run --check (docs/check.md).
planted = executable('planted', hip_objects.process('planted.hip', extra_args: ['-g', example_flags]), dependencies: example_dep)
foreach name, run : {
  'check-finds-bugs': [[], []],
  'check-finds-bugs-gfx1030': [['--arch', 'gfx1030'], ['long']],
  'check-finds-bugs-stock': [['--stock', '6'], ['long']],
}
  test(
    name,
    find_program('python3'),
    args: [files('test_check.py'), planted, launch.full_path(), '--virtual', run[0]],
    depends: launch_depends,
    suite: ['virtual', run[1]],
    timeout: 120,
  )
endforeach

foreach name, command : example_commands + kernel_commands
  test(
    'check-passes-' + name,
    find_program('finds-nothing'),
    args: [launch.full_path(), '--check', '--gpus', name == 'halo' ? '2' : '1', '--', command],
    depends: launch_depends,
    suite: 'virtual',
  )
endforeach

foreach level, run : {'O3': [[], []], 'O0': [['--arch', 'gfx1030'], ['long']]}
  programs = []
  foreach name, source : {'host': 'host.hip', 'host-correct': 'host_correct.hip'}
    objects = hip_objects.process(source, extra_args: ['-g', example_flags, '-' + level])
    programs += executable(
      name + '-' + level,
      objects,
      dependencies: [example_dep, threads_dep, cc.find_library('rt')],
      build_by_default: level == 'O3',
    )
  endforeach
  test(
    'check-host-' + level,
    find_program('python3'),
    args: [files('test_host.py'), programs, launch.full_path(), '--virtual', run[0]],
    depends: launch_depends,
    suite: ['virtual', run[1]],
    timeout: 120,
  )
endforeach

reloaded = []
foreach name : ['ONE_BLOCK', 'ALL_BLOCKS']
  reloaded += custom_target(
    input: 'reloaded.hip',
    output: 'reloaded-@0@.co'.format(name),
    command: [hipcxx, hipcxx_flags, gpu_target_flags, example_flags, '-g', '-D' + name, '--cuda-device-only', '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach
test(
  'check-passes-reloaded',
  find_program('finds-nothing'),
  args: [launch.full_path(), '--virtual', '--check', '--', executable('reload', 'reload.c', dependencies: example_dep), reloaded],
  depends: launch_depends,
  suite: 'virtual',
)

foreach level : ['O3', 'O0']
  objects = hip_objects.process('in_kernels.hip', extra_args: ['-g', example_flags, '-' + level])
  program = executable('in-kernels-' + level, objects, dependencies: example_dep, build_by_default: level == 'O3')
  foreach target : ['gfx90a', 'gfx1030']
    test(
      'check-in-kernels-@0@-@1@'.format(level, target),
      find_program('python3'),
      args: [files('test_in_kernels.py'), program, launch.full_path(), '--virtual', '--arch', target],
      depends: launch_depends,
      suite: ['virtual', level == 'O3' and target == 'gfx90a' ? [] : 'long'],
      timeout: 120,
    )
  endforeach
endforeach

# The planted bugs with code for each target, which only tests/targets builds.
every_target = []
foreach variant : [['planted', 'O2'], ['host', 'O3'], ['host_correct', 'O3'], ['in_kernels', 'O3'], ['in_kernels', 'O0']]
  every_target += executable(
    '-'.join(['every-target'] + variant),
    hip_objects.process(variant[0] + '.hip', extra_args: ['-g', virtual_target_flags, '-' + variant[1]]),
    dependencies: [example_dep, threads_dep, cc.find_library('rt')],
    build_by_default: false,
  )
endforeach
alias_target('every-target', every_target)

test('table-needs-effects', find_program('python3'), args: files('test_effects.py'), suite: 'unit')

# A newer C library may have more functions, which is a reason to add them and not to fail a user's build.
test(
  'check-replaces-library',
  find_program('python3'),
  args: [files('test_library.py'), check_lib, hipcxx.full_path()],
  suite: 'long',
)

executable('workloads', hip_objects.process('workloads.hip'), dependencies: example_dep, build_by_default: false)
