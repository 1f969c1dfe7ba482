project('consumer', 'c', 'cpp')

hip = dependency('hip')
executable('host', 'host.c', dependencies: hip)

hipflags = [hip.get_variable('hipflags').split(), '--offload-arch=gfx90a', '-O2', '-fPIC']
kernels = generator(
  find_program(hip.get_variable('hipcxx')),
  arguments: [hipflags, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  output: '@BASENAME@.o',
  depfile: '@BASENAME@.d',
)
test('kernel', executable('kernel', kernels.process('kernel.hip'), dependencies: hip, link_language: 'cpp'))
