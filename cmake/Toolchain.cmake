# How everything is compiled, and where it lands: the build folder has the layout of an install.
if(PROJECT_SOURCE_DIR STREQUAL PROJECT_BINARY_DIR)
  message(FATAL_ERROR "Build in a folder of its own: run make, or cmake -B build")
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

# Only tests and examples are in C++.
if(ROOTBALL_TESTS OR ROOTBALL_EXAMPLES)
  include(CheckLanguage)
  check_language(CXX)
  if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
  else()
    unset(CMAKE_CXX_COMPILER CACHE)
  endif()
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
find_package(Threads REQUIRED)

# What all of the project's own code is compiled with.
add_library(rootball_flags INTERFACE)
set(warnings -Wall -Wextra -Wconversion $<$<BOOL:${ROOTBALL_WERROR}>:-Werror>)
target_compile_options(rootball_flags INTERFACE "$<$<COMPILE_LANGUAGE:C,CXX>:${warnings}>")
target_compile_definitions(rootball_flags INTERFACE _GNU_SOURCE)
target_include_directories(rootball_flags INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  # A parent project with no build type still wants fast copies.
  target_compile_options(rootball_flags INTERFACE -O2)
endif()

if(ROOTBALL_SANITIZE STREQUAL address)
  set(ROOTBALL_SANITIZE_FLAGS -fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)
elseif(ROOTBALL_SANITIZE STREQUAL thread)
  set(ROOTBALL_SANITIZE_FLAGS -fsanitize=thread)
elseif(ROOTBALL_SANITIZE)
  message(FATAL_ERROR "ROOTBALL_SANITIZE is address or thread, not ${ROOTBALL_SANITIZE}")
endif()
if(ROOTBALL_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:${ROOTBALL_SANITIZE_FLAGS};-fno-omit-frame-pointer>")
  add_link_options(${ROOTBALL_SANITIZE_FLAGS})
endif()

if(CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT ROOTBALL_SANITIZE)
  set(can_optimise_at_link ON)
else()
  set(can_optimise_at_link OFF)
endif()

# A hand-written deep copy makes millions of calls, each through some fifty small functions in many
# files, so they are inlined across files. GCC's own ways with the small structs that they pass,
# `rep` instructions and wide loads of what was just stored, are slow there too.
# Not for an archive, whose objects only this very compiler could then link.
function(optimise_at_link library)
  target_compile_options(${library} PRIVATE -fno-plt)
  if(can_optimise_at_link)
    set(flags -flto=auto --param=max-inline-insns-auto=60 --param=inline-unit-growth=60
      -fno-tree-slp-vectorize)
    if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
      list(APPEND flags -mstringop-strategy=libcall)
    endif()
    target_compile_options(${library} PRIVATE ${flags})
    target_link_options(${library} PRIVATE ${flags})
  endif()
endfunction()
