# How hip-run --check finds hangs (docs/hangs.md). Most of these tests' time is spent asleep.
hang_programs = {}
foreach level : ['-O0', '-O3']
  hang_programs += {
    level: executable(
      'planted' + level,
      hip_objects.process('planted.hip', extra_args: ['-g', level, '--offload-arch=gfx1030']),
      dependencies: [example_dep, threads_dep],
      build_by_default: level == '-O3',
    ),
  }
endforeach

foreach name, run : {
  'hangs': ['-O3', 'kernels', [], []],
  'hangs-O0': ['-O0', 'kernels', [], ['long']],
  'hangs-gfx1030': ['-O3', 'kernels', ['--arch', 'gfx1030'], ['long']],
  'hangs-gfx1030-O0': ['-O0', 'kernels', ['--arch', 'gfx1030'], ['long']],
  'hangs-hosts': ['-O3', 'hosts', [], ['long']],
}
  test(
    name,
    find_program('python3'),
    args: [files('test_hangs.py'), run[1], hang_programs[run[0]], launch.full_path(), '--virtual', run[2]],
    depends: launch_depends,
    suite: ['virtual', run[3]],
    timeout: 120,
  )
endforeach
