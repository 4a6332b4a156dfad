warptune_library(spec warptune_model)

add_subdirectory(format)
# Lookup reads only stored and built-in specs.
if(WARPTUNE_TUNER)
  add_subdirectory(t1)
  add_subdirectory(load)
  add_subdirectory(starter)
endif()
