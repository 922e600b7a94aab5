file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(rootball_acc SHARED ${sources})
set_target_properties(rootball_acc PROPERTIES OUTPUT_NAME rootball-acc)
target_link_libraries(rootball_acc
  PUBLIC rootball PRIVATE rootball_flags Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(rootball_acc PRIVATE -fno-plt)

# Only the wrapper puts this folder on the include path.
configure_file(openacc/include/openacc.h ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/rootball/include/openacc.h COPYONLY)
if(ROOTBALL_INSTALL)
  install(DIRECTORY openacc/include DESTINATION lib/rootball)
endif()

# The process's malloc and free lead here, so dlclose must leave the library loaded.
target_link_options(rootball_acc PRIVATE LINKER:-z,nodelete)

# A sanitizer's runtime may call malloc before it can check anything, as a thread starts.
set_source_files_properties(allocations/heap.c allocations/extents.c allocations/redirect.c
  allocations/aligned.c allocations/residue.c
  PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
