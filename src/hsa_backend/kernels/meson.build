blit_bundle = custom_target(
  'blit-bundle',
  input: 'blit.hip',
  output: 'blit.hipfb',
  depend_files: 'arguments.h',
  command: [find_program('build.py'), hipcxx, '@INPUT@', '@OUTPUT@'],
)

blit_images = custom_target(
  'blit-images',
  input: blit_bundle,
  output: 'images.c',
  command: [find_program('embed.py'), '@OUTPUT@', 'hb_blit_bundle=@INPUT@'],
)
