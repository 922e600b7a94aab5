# Adds each folder under src/ that has a CMakeLists.txt, if its part is switched on; then the
# examples and the tests.
set(parts_off "")
if(NOT ROOTBALL_WRAPPER)
  list(APPEND parts_off runtime compiler check)
endif()
if(NOT ROOTBALL_MPI)
  list(APPEND parts_off mpi)
  set(CMAKE_DISABLE_FIND_PACKAGE_MPI ON)
endif()

if(ROOTBALL_TESTS OR ROOTBALL_EXAMPLES)
  include(cmake/Testing.cmake)
  include(cmake/Offload.cmake)
  include(cmake/Wrapped.cmake)
endif()

file(GLOB product_folders CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src src/*/CMakeLists.txt)
list(TRANSFORM product_folders REPLACE "/CMakeLists.txt$" "")
list(REMOVE_ITEM product_folders "" ${parts_off})
list(TRANSFORM product_folders PREPEND src/)
# It adds to the runtime's target.
list(REMOVE_ITEM product_folders src/insight)
list(APPEND product_folders src/insight)
foreach(folder ${product_folders})
  add_subdirectory(${folder})
endforeach()

# bin/ is for the commands. Other programs stay in their own folders.
unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY)
unset(CMAKE_LIBRARY_OUTPUT_DIRECTORY)
unset(CMAKE_ARCHIVE_OUTPUT_DIRECTORY)

if(ROOTBALL_EXAMPLES)
  foreach(folder examples examples/halo examples/tutorial bench)
    if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
      add_subdirectory(${folder})
    endif()
  endforeach()
endif()

if(ROOTBALL_TESTS)
  find_library(CMOCKA_LIBRARY cmocka)
  if(CMOCKA_LIBRARY AND CMAKE_CXX_COMPILER)
    add_subdirectory(tests)
  else()
    message(STATUS "The tests are left out: they need cmocka and a C++ compiler")
  endif()
endif()
