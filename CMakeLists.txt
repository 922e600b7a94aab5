cmake_minimum_required(VERSION 3.21)

file(STRINGS include/rootball.h version REGEX "^#define ROOTBALL_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(rootball VERSION ${version} DESCRIPTION "Deep copy for GPU programs" LANGUAGES C)

# As part of another project, only the library and its sim plugin are built unless asked.
option(ROOTBALL_WRAPPER "Build rootball-cc and its runtime, if libclang is found"
  ${PROJECT_IS_TOP_LEVEL})
option(ROOTBALL_MPI "Build librootball-mpi, if MPI is found" ${PROJECT_IS_TOP_LEVEL})
option(ROOTBALL_EXAMPLES "Build the examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(ROOTBALL_TESTS "Build the tests, if cmocka is found" ${PROJECT_IS_TOP_LEVEL})
option(ROOTBALL_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(ROOTBALL_WERROR "Treat compiler warnings as errors" ${PROJECT_IS_TOP_LEVEL})
set(ROOTBALL_SANITIZE "" CACHE STRING "Build with a sanitizer: address (with undefined) or thread")

include(cmake/Toolchain.cmake)

file(GLOB library_sources CONFIGURE_DEPENDS
  src/base/*.c src/shape/*.c src/engine/*.c src/engine/*/*.c
  src/device/*.c src/halo/*.c src/pickle/*.c src/insight/*.c)
add_library(rootball SHARED ${library_sources})
optimise_at_link(rootball)
if(can_optimise_at_link)
  add_library(rootball_static STATIC ${library_sources})
else()
  add_library(rootball_static STATIC $<TARGET_OBJECTS:rootball>)
endif()
add_library(rootball::rootball ALIAS rootball)
add_library(rootball::static ALIAS rootball_static)
set_target_properties(rootball_static PROPERTIES OUTPUT_NAME rootball EXPORT_NAME static)
foreach(library rootball rootball_static)
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
  target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:rootball_flags> -pthread ${CMAKE_DL_LIBS})
  # At -O2, GCC vectorizes no loop of unknown length, which RBI_WIDE counts on.
  target_compile_options(${library} PRIVATE $<$<C_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)
endforeach()

# Nothing calls the code behind ROOTBALL_TIMES and its kin, so a static link must ask for it.
target_link_options(rootball_static INTERFACE LINKER:-u,rbi_insight_start)

# The library owns threads and exit handlers, so dlclose must leave it loaded.
configure_file(cmake/rootball.map.in rootball.map @ONLY)
set_target_properties(rootball PROPERTIES LINK_DEPENDS ${PROJECT_BINARY_DIR}/rootball.map)
target_link_options(rootball PRIVATE
  -Xlinker --version-script=${PROJECT_BINARY_DIR}/rootball.map LINKER:-z,nodelete)

include(cmake/Parts.cmake)
include(cmake/Install.cmake)
