# hip-run --debug (docs/debug.md).
debug_targets = ['--offload-arch=gfx1030', '--offload-arch=gfx1100']
debug_subjects = {}
foreach level : ['-O0', '-O2']
  debug_subjects += {
    level: executable(
      'subject' + level,
      hip_objects.process('subject.hip', extra_args: ['-g', level, level == '-O0' ? debug_targets : []]),
      dependencies: example_dep,
      build_by_default: level == '-O0',
    ),
  }
endforeach
debug_subjects += {
  'corners': executable(
    'corners-O0',
    hip_objects.process('corners.hip', extra_args: ['-g', '-O0']),
    dependencies: example_dep,
    build_by_default: false,
  ),
}

# gfx90a and gfx1030 count scratch by the wave, and gfx1100 by the lane.
foreach name, run : {
  'debug': ['-O0', 'Unoptimized', [], []],
  'debug-gfx1030': ['-O0', 'Unoptimized.test_calls', ['--arch', 'gfx1030'], ['long']],
  'debug-gfx1100': ['-O0', 'Unoptimized.test_calls', ['--arch', 'gfx1100', '--rocr', '6'], ['long']],
  'debug-sessions': ['-O0', 'Sessions', [], ['long']],
  'debug-corners': ['corners', 'Corners', [], ['long']],
  'debug-optimized': ['-O2', 'Optimized', [], ['long']],
}
  test(
    name,
    find_program('python3'),
    args: [files('test_debugger.py'), run[1], debug_subjects[run[0]], launch.full_path(), '--virtual', run[2]],
    depends: launch_depends,
    suite: ['virtual', run[3]],
    timeout: 120,
  )
endforeach
