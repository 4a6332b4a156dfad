if(NOT WARPTUNE_TUNER)
  return()
endif()

add_executable(space_bench space_bench.cpp)
target_link_libraries(space_bench PRIVATE warptune_spec_load)
