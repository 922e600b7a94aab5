# A project outside Rootball. It finds an install, or with -DROOTBALL_URL=... fetches the source.
cmake_minimum_required(VERSION 3.21)
project(outside C)

if(ROOTBALL_URL)
  include(FetchContent)
  FetchContent_Declare(rootball GIT_REPOSITORY ${ROOTBALL_URL} GIT_TAG main)
  FetchContent_MakeAvailable(rootball)
else()
  find_package(rootball 0.1 REQUIRED)
endif()

add_executable(blur blur.c)
target_compile_options(blur PRIVATE -fopenacc -foffload=disable)
target_link_options(blur PRIVATE -fopenacc -foffload=disable)
target_link_libraries(blur PRIVATE rootball::sim)

add_executable(round_trip round_trip.c)
target_link_libraries(round_trip PRIVATE rootball::static)

if(WITH_SHAPES)
  add_executable(generated generated.c)
  target_link_libraries(generated PRIVATE rootball::rootball)
  rootball_shapes(generated types.h shapes.h)
endif()

if(WITH_MPI)
  find_package(rootball REQUIRED COMPONENTS mpi)
  add_executable(ranks ranks.c)
  target_link_libraries(ranks PRIVATE rootball::mpi)
endif()
