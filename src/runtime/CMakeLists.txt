file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB schedules CONFIGURE_DEPENDS ../kernel/schedule*.c)
add_library(rootball_acc SHARED ${sources} ${schedules})
set_target_properties(rootball_acc PROPERTIES OUTPUT_NAME rootball-acc)
target_link_libraries(rootball_acc
  PUBLIC rootball PRIVATE rootball_flags Threads::Threads ${CMAKE_DL_LIBS})
optimise_at_link(rootball_acc)

# Only the wrapper puts this folder on the include path.
foreach(header openacc.h accel.h)
  configure_file(openacc/include/${header} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/rootball/include/${header} COPYONLY)
endforeach()
if(ROOTBALL_INSTALL)
  install(DIRECTORY openacc/include DESTINATION lib/rootball)
endif()

# The process's malloc and free lead here, so dlclose must leave the library loaded.
target_link_options(rootball_acc PRIVATE LINKER:-z,nodelete)

# A sanitizer's runtime may call malloc before it can check anything, as a thread starts. And
# the compiler must not inline a malloc into code that it has optimised as calling the C library's.
set_source_files_properties(allocations/heap.c allocations/extents.c allocations/redirect.c
  allocations/aligned.c allocations/residue.c allocations/realloc.c allocations/kept_blocks.c
  allocations/next_malloc.c
  PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-fno-lto")

# Neither a sanitizer nor a shadow stack can follow its switches.
set_source_files_properties(launch/fibers.c
  PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-fcf-protection=none;-fno-lto")
