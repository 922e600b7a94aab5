# The programs of docs/tutorial.md. The test builds them as the page does.
if(TARGET rootball-cc AND TARGET rootball_check AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  add_test(NAME examples.tutorial
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test.sh $<TARGET_FILE:rootball-cc> ${CMAKE_C_COMPILER})
  # The page's commands name no sanitizer, and the checker excludes one.
  if(ROOTBALL_SANITIZE)
    set_tests_properties(examples.tutorial PROPERTIES DISABLED ON)
  endif()
endif()
