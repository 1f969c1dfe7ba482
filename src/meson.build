src_include = include_directories('.')

subdir('util')
subdir('codeobj')
subdir('hsa_backend')
subdir('ctx')
subdir('api')
