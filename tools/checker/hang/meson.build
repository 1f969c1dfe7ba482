hang_sources = files('interrupt.c', 'monitor.c', 'picture.c', 'threads.c')
