# Each example checks its own result, and must find it wrong when the GPU executes nothing.
example_commands = {
  'demo': [demo, meson.current_build_dir() / 'demo.png'],
  'module': [module_example, module_example_code],
  'streams': [streams_example],
}

# The ranks talk through shared memory, and to mpirun over the loopback interface.
mpirun = find_program('mpirun.openmpi', 'mpirun', required: get_option('test_require_all'))
if mpi_dep.found() and mpirun.found()
  mpi_options = ['--allow-run-as-root', '--oversubscribe', '--bind-to', 'none']
  foreach name, value : {'pml': 'ob1', 'btl': 'self,vader', 'plm_rsh_agent': 'false', 'oob_tcp_if_include': 'lo'}
    mpi_options += ['--mca', name, value]
  endforeach
  example_commands += {'halo': [mpirun.full_path(), mpi_options, '-n', '2', halo_example]}
else
  test('example-halo', find_program('sh'), args: ['-c', 'echo "Open MPI is missing"; exit 77'], suite: 'virtual')
endif

foreach name, command : example_commands
  gpus = name == 'halo' ? ['--virtual', '--gpus', '2'] : []
  stock = name == 'demo' and have_hipcc ? hipcc_soname : '6'
  test(f'example-@name@', launch, args: [gpus, '--', command], depends: launch_depends, suite: gpus == [] ? 'gpu' : 'virtual')
  test(
    f'example-@name@-control',
    find_program('finds-wrong'),
    args: [launch.full_path(), '--virtual', '--no-execute', gpus, '--', command],
    depends: launch_depends,
    suite: 'virtual',
  )
  foreach variant, flags : {
    'gfx1030': ['--arch', 'gfx1030'],
    'stock': ['--stock', stock],
    'gfx1030-stock': ['--arch', 'gfx1030', '--stock', stock],
  }
    test(
      f'example-@name@-@variant@',
      launch,
      args: ['--virtual', gpus, flags, '--', command],
      depends: launch_depends,
      suite: ['virtual', 'long'],
    )
  endforeach
endforeach
