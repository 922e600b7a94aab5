if(NOT TARGET rootball-shapes)
  return()
endif()

find_program(BATS bats)
list(JOIN ROOTBALL_SANITIZE_FLAGS " " sanitize)
if(BATS)
  add_test(NAME shapes COMMAND ${BATS} ${CMAKE_CURRENT_SOURCE_DIR}/shapes.bats)
else()
  add_test(NAME shapes COMMAND sh -c "echo 'bats is not installed'; exit 77")
endif()
set_tests_properties(shapes PROPERTIES SKIP_RETURN_CODE 77
  ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};SANITIZE=${sanitize}")
