if(NOT WARPTUNE_TUNER)
  return()
endif()

warptune_tests(faults warptune_command_fixture SQLite::SQLite3)
