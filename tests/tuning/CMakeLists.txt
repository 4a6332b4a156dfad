if(NOT WARPTUNE_TUNER)
  return()
endif()

warptune_tests(tuning warptune_tuning)
