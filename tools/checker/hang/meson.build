hang_sources = files(
  'circle.c',
  'contact.c',
  'interrupt.c',
  'monitor.c',
  'picture.c',
  'taint.c',
  'task.c',
  'threads.c',
  'whereabouts.c',
)
