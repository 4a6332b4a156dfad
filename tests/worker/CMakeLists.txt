if(NOT WARPTUNE_TUNER)
  return()
endif()

warptune_tests(worker warptune_cpu_device warptune_worker)
