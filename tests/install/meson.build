# Each of these builds the library afresh.
ways = ['prefix', 'subproject'] + (find_program('dpkg-shlibdeps', required: false).found() ? ['package'] : [])
foreach way : ways
  test(
    'install-' + way,
    python,
    args: [files('install.py'), way, hip_run],
    env: abi_env,
    depends: launch_depends,
    suite: ['virtual', 'long'],
    timeout: 300,
  )
endforeach
