# Load, scarcity and the life of a process (docs/testing.md).
robust_code_object = custom_target(
  input: 'kernels.hip',
  output: 'kernels.bundle',
  command: [hipcxx, hipcxx_flags, gpu_target_flags, example_flags, '--cuda-device-only', '@INPUT@', '-o', '@OUTPUT@'],
)
robust_kernels = hip_objects.process('kernels.hip', extra_args: example_flags)
robust_dep = declare_dependency(
  link_whole: static_library(
    'activities',
    files('activities.c', 'actor.c', 'code.c', 'graphs.c', 'memory.c', 'streams.c'),
    robust_kernels,
    c_args: '-DCODE_OBJECT="@0@"'.format(robust_code_object.full_path()),
    include_directories: hip_include,
  ),
  dependencies: [hip_dep, harness_dep, cxx_runtime_dep, dl_dep],
)
robust_test = {'depends': [launch_depends, robust_code_object], 'timeout': 120}

stress = executable('stress', 'stress.c', dependencies: robust_dep)
test('stress', launch, args: ['--gpus', '2', '--', stress, '1', '10'], suite: 'virtual', kwargs: robust_test)
executable('sharing', 'sharing.c', dependencies: robust_dep, export_dynamic: true)
executable('growth', 'growth.c', dependencies: robust_dep, export_dynamic: true)
sanitize = find_program('sanitize')
foreach kind : ['thread', 'address', 'sharing']
  test(
    'sanitize-' + kind,
    sanitize,
    args: [kind, meson.project_build_root(), hipcxx.full_path()],
    suite: 'long',
    depends: launch_depends,
    timeout: 300,
  )
endforeach

profiler = executable('profiler', 'profiler.c', dependencies: robust_dep, export_dynamic: true)
test('under-a-profiler', launch, args: ['--', profiler], env: {'LIBHIP_QUEUE_PACKETS': '64'}, suite: 'gpu', kwargs: robust_test)

meter_dep = declare_dependency(
  link_with: static_library('meter', 'meter.c', 'redirect.c', dependencies: hsa_dep),
  dependencies: hsa_dep,
)
scarcity = executable('scarcity', 'scarcity.c', dependencies: [robust_dep, meter_dep])
foreach shortage : ['malloc', 'ioctl', 'queues', 'events', 'device-memory']
  test(
    'short-of-' + shortage,
    launch,
    args: ['--virtual', '--gpus', '2', '--', scarcity, shortage],
    env: {'VGPU_VRAM': '256M', 'LIBHIP_LOG': 'off'},
    suite: 'long',
    depends: robust_test['depends'],
    timeout: 900,
    priority: 2,
  )
endforeach

counts = executable('counts', 'counts.c', dependencies: [robust_dep, meter_dep])
test('needless-costs', launch, args: ['--', counts], suite: 'gpu', kwargs: robust_test)
test('needless-costs-two-gpus', launch, args: ['--virtual', '--gpus', '2', '--', counts], suite: 'virtual', kwargs: robust_test)

soak = executable('soak', 'soak.c', dependencies: robust_dep)
soaks = {'mixed': '300000', 'launches': '1000000', 'records': '1000000', 'both': '300000', 'copies': '10000', 'many': '1'}
foreach name, count : soaks
  test('soak-' + name, launch, args: ['--', soak, name, count], suite: 'long', kwargs: robust_test)
endforeach

late = executable(
  'late',
  hip_objects.process('late.hip', extra_args: example_flags),
  dependencies: [hip_dep, cxx_runtime_dep, threads_dep],
)
early = executable(
  'early',
  hip_objects.process('late.hip', extra_args: example_flags + ['-DEARLY']),
  dependencies: [hip_dep, cxx_runtime_dep, threads_dep],
)
test('calls-after-main-from-an-early-start', launch, args: ['--', early], suite: 'gpu', kwargs: robust_test)
repeat = find_program('repeat')
test('calls-after-main', launch, args: ['--', late], suite: 'gpu', kwargs: robust_test)
test('a-thousand-exits', launch, args: ['--', repeat.full_path(), '1000', late], suite: 'long', kwargs: robust_test)

plugin = shared_module(
  'plugin',
  'actor.c',
  'plugin.c',
  robust_kernels,
  dependencies: [hip_dep, cxx_runtime_dep],
)
reload = executable('reload', 'reload.c', dependencies: dl_dep)
test('open-and-close', launch, args: ['--', reload, plugin], suite: 'gpu', kwargs: robust_test)
slow_close = executable('slow-close', 'slow_close.c', dependencies: [hip_dep, dl_dep])
test(
  'exit-after-slow-close',
  launch,
  args: ['--virtual', '--gpus', '2', '--', slow_close, plugin],
  suite: ['virtual', 'long'],
  kwargs: robust_test,
)
