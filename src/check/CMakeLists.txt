find_path(LIBDW_INCLUDE_DIR elfutils/libdwfl.h)
find_library(LIBDW_LIBRARY dw)
find_path(UTHASH_INCLUDE_DIR uthash.h)
if(NOT LIBDW_INCLUDE_DIR OR NOT LIBDW_LIBRARY OR NOT UTHASH_INCLUDE_DIR)
  message(STATUS "--check is left out: it needs libdw and uthash")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(rootball_check SHARED ${sources})
set_target_properties(rootball_check PROPERTIES OUTPUT_NAME rootball-check)
target_include_directories(rootball_check SYSTEM PRIVATE ${LIBDW_INCLUDE_DIR} ${UTHASH_INCLUDE_DIR})
target_link_libraries(rootball_check PRIVATE
  rootball_acc rootball_plugin rootball_flags ${LIBDW_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
# It answers a sanitizer's calls itself, so it cannot be built with one.
target_compile_options(rootball_check PRIVATE -O3 -fno-sanitize=all -ftls-model=initial-exec)
target_link_options(rootball_check PRIVATE LINKER:-z,nodelete)

foreach(driver rootball-cc rootball-cxx)
  if(TARGET ${driver})
    add_dependencies(${driver} rootball_check)
  endif()
endforeach()
