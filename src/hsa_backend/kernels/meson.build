build_kernels = find_program('build.py')

blit_bundle = custom_target(
  'blit-bundle',
  input: 'blit.hip',
  output: 'blit.hipfb',
  depend_files: 'arguments.h',
  command: [build_kernels, hipcxx, '@INPUT@', '@OUTPUT@'],
)

blit_images = custom_target(
  'blit-images',
  input: blit_bundle,
  output: 'images.c',
  command: [embed, 'hb_blit_bundle', '@INPUT@', '@OUTPUT@'],
)
