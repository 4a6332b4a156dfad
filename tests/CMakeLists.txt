find_package(GTest REQUIRED)
include(GoogleTest)

# warptune_tests(name dependency...): the program <name>_tests, from all of the folder's sources.
function(warptune_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE warptune_test_support GTest::gtest_main ${ARGN})
  # Tests spend their time in the product, and build twice as fast unoptimised.
  target_compile_options(${name}_tests PRIVATE -O0)
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${name} TIMEOUT 600)
endfunction()

# warptune_tests_need(name program...): the programs that <name>_tests starts. Under ThreadSanitizer, which
# cannot follow the CPU device's fibers, the tests start those of the default build instead.
function(warptune_tests_need name)
  if(NOT WARPTUNE_SANITIZE STREQUAL "thread")
    add_dependencies(${name}_tests ${ARGN})
  endif()
endfunction()

warptune_add_folders(.)
