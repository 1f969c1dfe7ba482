subdir('vgpu')
