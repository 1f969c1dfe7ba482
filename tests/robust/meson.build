# Load, scarcity and the life of a process (docs/testing.md).
robust_code_object = custom_target(
  input: 'kernels.hip',
  output: 'kernels.bundle',
  command: [hipcxx, hipcxx_flags, gpu_target_flags, example_flags, '--cuda-device-only', '@INPUT@', '-o', '@OUTPUT@'],
)
robust_dep = declare_dependency(
  link_whole: static_library(
    'activities',
    files('actor.c', 'code.c', 'graphs.c', 'memory.c', 'streams.c'),
    hip_objects.process('kernels.hip', extra_args: example_flags),
    c_args: '-DCODE_OBJECT="@0@"'.format(robust_code_object.full_path()),
    include_directories: hip_include,
  ),
  dependencies: [hip_dep, cxx_runtime_dep, threads_dep, dl_dep],
)
robust_test = {'depends': [launch_depends, robust_code_object], 'timeout': 120}

stress = executable('stress', 'stress.c', dependencies: robust_dep)
test('stress', launch, args: ['--gpus', '2', '--', stress, '1', '10'], suite: 'virtual', kwargs: robust_test)

profiler = executable('profiler', 'profiler.c', dependencies: robust_dep, export_dynamic: true)
test('under-a-profiler', launch, args: ['--', profiler], env: {'LIBHIP_QUEUE_PACKETS': '64'}, suite: 'gpu', kwargs: robust_test)
