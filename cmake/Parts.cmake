# Adds each folder under src/ and tests/ that has a CMakeLists.txt, if its part is switched on.
# The tests in tests/NAME go with the part in src/NAME.
set(parts_off "")
if(NOT ROOTBALL_WRAPPER)
  list(APPEND parts_off runtime compiler check)
endif()
if(NOT ROOTBALL_MPI)
  list(APPEND parts_off mpi)
  set(CMAKE_DISABLE_FIND_PACKAGE_MPI ON)
endif()

# Sets `result` to the folders under `parent` that are to be built.
function(rootball_list_parts result parent)
  file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/${parent}
    ${parent}/*/CMakeLists.txt)
  list(TRANSFORM lists REPLACE "/CMakeLists.txt$" "")
  list(REMOVE_ITEM lists "" ${parts_off})
  list(TRANSFORM lists PREPEND ${parent}/)
  set(${result} ${lists} PARENT_SCOPE)
endfunction()

if(ROOTBALL_TESTS OR ROOTBALL_EXAMPLES)
  enable_testing()
endif()

rootball_list_parts(product_folders src)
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
    rootball_list_parts(test_folders tests)
    foreach(folder ${test_folders})
      add_subdirectory(${folder})
    endforeach()
  else()
    message(STATUS "The tests are left out: they need cmocka and a C++ compiler")
  endif()
endif()
