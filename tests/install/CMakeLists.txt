find_program(BATS bats)
if(BATS AND ROOTBALL_INSTALL AND NOT ROOTBALL_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  add_test(NAME install COMMAND ${BATS} ${CMAKE_CURRENT_SOURCE_DIR}/install.bats)
  set_tests_properties(install PROPERTIES
    ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};SOURCE=${PROJECT_SOURCE_DIR}")
else()
  add_test(NAME install COMMAND sh -c "echo 'it needs bats, and a plain build by GCC'; exit 77")
  set_tests_properties(install PROPERTIES SKIP_RETURN_CODE 77)
endif()
