subdir('kernels')

# ROCr ships no pkg-config file.
hsa_dep = cc.find_library('hsa-runtime64', has_headers: 'hsa/hsa_ext_amd.h')

backend_deps = [hsa_dep]
backend_sources = files(
  'agent.c',
  'blit.c',
  'cooperative_errors.c',
  'discovery.c',
  'driver_events.c',
  'driver_memory.c',
  'driver_monitor.c',
  'executable.c',
  'fault.c',
  'features.c',
  'image.c',
  'kernarg.c',
  'managed.c',
  'memory.c',
  'queue.c',
  'queue_pool.c',
  'quirks.c',
  'rocr.c',
  'sdma.c',
  'signal.c',
  'sparse.c',
  'timing.c',
  'topology.c',
  'virtual_memory.c',
) + [blit_images]
