# The same rows twice: on our headers, and on a header that only spells CUDA's names differently.
bench_image = custom_target(
  input: 'platform.cu',
  output: 'image.fatbin',
  command: [nvcc, nvcc_flags, nvcc_target_flags, '-fatbin', '@INPUT@', '-o', '@OUTPUT@'],
  depends: nvidia_headers,
)
bench_image_source = custom_target(
  input: bench_image,
  output: 'image.c',
  command: [embed, 'tool_kernels', '@INPUT@', '@OUTPUT@'],
)

bench_modules = []
foreach name, plain : {'hip': false, 'cuda': true}
  bench_modules += shared_module(
    'hip-bench-' + name,
    bench_hip_sources,
    bench_image_source,
    hip_objects.process('platform.cu', extra_args: plain ? ['-I', meson.current_source_dir() / 'plain'] : []),
    include_directories: [include_directories(plain ? 'plain' : '.'), bench_include, tools_include],
    dependencies: [plain ? cuda_dep : hip_dep, cxx_runtime_dep, threads_dep],
    gnu_symbol_visibility: 'hidden',
  )
endforeach

# CUDA runs twice, to show how far it differs from itself.
benchmark(
  'against-cuda',
  hip_bench,
  args: [
    '--no-counts',
    '--rounds=9',
    '--module=cuda=' + bench_modules[1].full_path(),
    '--module=hip=' + bench_modules[0].full_path(),
    '--module=cuda-again=' + bench_modules[1].full_path(),
    ['launch', 'module-launch', 'launch-sync', 'event-record', 'record-wait'],
    ['copy-to-device', 'copy-to-host', 'copy-on-device', 'large-to-device'],
  ],
  depends: bench_modules,
  timeout: 1200,
)
