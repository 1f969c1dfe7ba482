subdir('common')
subdir('vgpu')
subdir('run')
subdir('bench')
subdir('info')
subdir('inspect')

# What hip-run needs to run a program from the build tree.
runnable = [hip_run, vgpu_lib, check_lib, dropin_libs]
alias_target('runnable', runnable)
