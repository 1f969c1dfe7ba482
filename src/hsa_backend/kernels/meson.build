# Every GPU that the compiler knows and ROCr could drive; gfx6 has no flat addresses.
blit_targets = {'named': [], 'generic': []}
known_gpus = run_command(hipcxx, '--target=amdgcn-amd-amdhsa', '-nogpulib', '-print-supported-cpus', check: true)
foreach gpu : (known_gpus.stdout() + known_gpus.stderr()).split()
  if gpu.startswith('gfx') and not gpu.startswith('gfx6')
    group = gpu.endswith('-generic') ? 'generic' : 'named'
    blit_targets += {group: blit_targets[group] + ['--offload-arch=' + gpu]}
  endif
endforeach

# Version 4 loads on every ROCr; generic targets exist only in version 6.
blit_bundles = []
foreach group, version : {'named': '4', 'generic': '6'}
  blit_bundles += custom_target(
    'blit-' + group,
    input: 'blit.hip',
    output: 'blit-@0@.hipfb'.format(group),
    depend_files: 'arguments.h',
    command: [
      hipcxx, '-x', 'hip', '--cuda-device-only', '-nogpuinc', '-nogpulib', '-O2', '-w', '-fuse-cuid=none',
      '-mcode-object-version=' + version, blit_targets[group], '@INPUT@', '-o', '@OUTPUT@',
    ],
  )
endforeach

blit_images = custom_target(
  'blit-images',
  input: blit_bundles,
  output: 'images.c',
  command: [find_program('embed.py'), '@OUTPUT@', 'hb_blit_named=@INPUT0@', 'hb_blit_generic=@INPUT1@'],
)
