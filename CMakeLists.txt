cmake_minimum_required(VERSION 3.20)
project(rootball VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
find_package(Threads REQUIRED)
enable_testing()

# What all of the project's own code is compiled with.
add_library(rootball_flags INTERFACE)
target_compile_options(rootball_flags INTERFACE -Wall -Wextra -Wconversion -Werror)
target_compile_definitions(rootball_flags INTERFACE _GNU_SOURCE)
target_include_directories(rootball_flags INTERFACE include src)

file(GLOB library_sources CONFIGURE_DEPENDS src/core/*.c src/device/*.c)
add_library(rootball SHARED ${library_sources})
target_include_directories(rootball PUBLIC include)
target_link_libraries(rootball PRIVATE rootball_flags Threads::Threads ${CMAKE_DL_LIBS})

file(GLOB parts CONFIGURE_DEPENDS src/*/CMakeLists.txt tests/*/CMakeLists.txt
     examples/CMakeLists.txt bench/CMakeLists.txt)
foreach(part ${parts})
  get_filename_component(folder ${part} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
