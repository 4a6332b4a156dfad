warptune_library(backend warptune_worker FOLDERS local group mpi)

set(WARPTUNE_MPI AUTO CACHE STRING "Build the module for mpirun and srun: ON, OFF, or AUTO if MPI is found")
if(WARPTUNE_MPI STREQUAL "AUTO")
  find_package(MPI QUIET COMPONENTS C)
elseif(WARPTUNE_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
endif()

# The only code that links MPI. It is loaded when a launcher has started several ranks.
if(WARPTUNE_MPI AND MPI_C_FOUND)
  add_library(warptune-mpi MODULE mpi/module/mpi_network.cpp)
  target_link_libraries(warptune-mpi PRIVATE warptune_settings MPI::MPI_C)
  target_compile_definitions(warptune-mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  set_target_properties(warptune-mpi PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/warptune INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(warptune_backend warptune-mpi)
endif()
