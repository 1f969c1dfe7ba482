subdir('common')
subdir('run')
subdir('vgpu')
subdir('bench')

# What hip-run needs to run a program from the build tree.
runnable = [hip_run, get_variable('vgpu_lib', []), get_variable('dropin_libs', [])]
alias_target('runnable', runnable)
