subdir('common')
subdir('run')
subdir('vgpu')
