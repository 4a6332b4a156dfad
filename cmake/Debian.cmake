# `cpack` in a build folder writes a Debian package.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The warptune authors")
set(CPACK_PACKAGE_DESCRIPTION "Compiles, verifies and times the candidates of a CUDA kernel, stores the winner for each
GPU and size, and lets programs look it up and launch it. Tuning and launching need NVIDIA's
driver and NVRTC, which are loaded at run time.")
# The package leaves out the MPI module, because that must be built against a cluster's own MPI.
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};warptune;warptune;/")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
include(CPack)
