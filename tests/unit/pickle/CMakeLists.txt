# The checksum is compiled in, so that tests can reseal the images that they damage.
add_library(pickle_specimen STATIC specimen.c ${PROJECT_SOURCE_DIR}/src/pickle/checksum.c)
target_link_libraries(pickle_specimen PUBLIC rootball rootball_flags ${CMOCKA_LIBRARY})

foreach(source test_images.c test_refusals.c test_fuzz.c test_containers.cpp)
  string(REGEX REPLACE "^test_([a-z]+).*" "\\1" suite ${source})
  add_executable(pickle_${suite} ${source})
  target_link_libraries(pickle_${suite} PRIVATE pickle_specimen)
  add_test(NAME pickle.${suite} COMMAND pickle_${suite}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
