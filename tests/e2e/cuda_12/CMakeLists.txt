add_library(cuda_12 MODULE cuda_12.cpp)
set_target_properties(cuda_12 PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
