subdir('isa')
subdir('check')

# The targets and the settings, which hip-run checks before it starts a program.
vgpu_settings_dep = declare_dependency(
  link_with: static_library('vgpu_settings', 'chips.c', 'settings.c', gnu_symbol_visibility: 'hidden', pic: true),
  include_directories: include_directories('..'),
)

vgpu_lib = shared_module(
  'hip-vgpu',
  files(
    'blit.c',
    'buffer.c',
    'cache.c',
    'cp.c',
    'device.c',
    'dispatch.c',
    'doorbell.c',
    'drm.c',
    'event.c',
    'fault.c',
    'files.c',
    'gws.c',
    'ioctls.c',
    'kernel.c',
    'lint.c',
    'nodes.c',
    'packet_log.c',
    'preload.c',
    'queue.c',
    'report.c',
    'rules.c',
    'scheduler.c',
    'scratch.c',
    'sdma.c',
    'share.c',
    'signals.c',
    'slice.c',
    'svm.c',
    'topology.c',
    'trap.c',
    'vm.c',
  ),
  dependencies: [
    vgpu_isa_dep,
    vgpu_settings_dep,
    threads_dep,
    dl_dep,
    dependency('msgpack-c', 'msgpack'),
    dependency('libdrm').partial_dependency(includes: true),
  ],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: private_libdir,
)
