find_path(LIBDW_INCLUDE_DIR elfutils/libdwfl.h)
find_library(LIBDW_LIBRARY dw)
find_path(UTHASH_INCLUDE_DIR uthash.h)
if(NOT LIBDW_INCLUDE_DIR OR NOT LIBDW_LIBRARY OR NOT UTHASH_INCLUDE_DIR)
  message(STATUS "--check is left out: it needs libdw and uthash")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/access.c$")
add_library(rootball_check SHARED ${sources})
set_target_properties(rootball_check PROPERTIES OUTPUT_NAME rootball-check)
target_include_directories(rootball_check SYSTEM PRIVATE ${LIBDW_INCLUDE_DIR} ${UTHASH_INCLUDE_DIR})
target_link_libraries(rootball_check PRIVATE
  rootball_acc rootball_flags ${LIBDW_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(rootball_check PRIVATE LINKER:-z,nodelete)

# The part that goes into each program.
add_library(rootball_access STATIC access.c)
set_target_properties(rootball_access PROPERTIES OUTPUT_NAME rootball-access
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_ARCHIVE_OUTPUT_DIRECTORY}/rootball)
target_link_libraries(rootball_access PRIVATE rootball_flags)
add_dependencies(rootball_check rootball_access)
if(ROOTBALL_INSTALL)
  install(TARGETS rootball_access ARCHIVE DESTINATION lib/rootball)
endif()

# They answer a sanitizer's calls themselves, so they cannot be built with one.
foreach(target rootball_check rootball_access)
  target_compile_options(${target} PRIVATE -O3 -fno-sanitize=all -fno-lto -ftls-model=initial-exec)
endforeach()
# access.c relies on tail calls, and each of its functions should lie in one line of the cache.
target_compile_options(rootball_access PRIVATE -foptimize-sibling-calls -falign-functions=64)
