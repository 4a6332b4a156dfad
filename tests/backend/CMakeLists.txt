if(NOT WARPTUNE_TUNER)
  return()
endif()

warptune_tests(backend warptune_backend)
warptune_tests_need(backend warptune-compiler warptune-cpu-worker)
