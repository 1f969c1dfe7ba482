project('consumer', 'c')

hip = dependency('hip')
executable('host', 'host.c', dependencies: hip)

kernels = generator(
  find_program(hip.get_variable('hipcxx')),
  arguments: [hip.get_variable('hipflags').split(), '--offload-arch=gfx90a', '-fPIC', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  output: '@BASENAME@.o',
)
executable('kernel', kernels.process('kernel.hip'), dependencies: hip, link_language: 'c')
