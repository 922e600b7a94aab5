# The files here are part of librootball. Those under acc/ need the wrapper's runtime, and join it.
if(TARGET rootball_acc)
  target_sources(rootball_acc PRIVATE acc/findings.c acc/kernels.c acc/roots.c)
endif()
