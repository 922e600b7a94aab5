# The programs of docs/tutorial.md. The test builds them as the page does.
rootball_test(examples.tutorial NEEDS rootball-cc rootball_check NO_SANITIZER COMMAND
  ${CMAKE_CURRENT_SOURCE_DIR}/test.sh ${PROJECT_BINARY_DIR}/bin/rootball-cc ${CMAKE_C_COMPILER})

# For a GPU machine that has only the bundle, where the page's times are taken.
if(TARGET rootball-cc AND NOT ROOTBALL_SANITIZE)
  rootball_wrapped_program(tutorial_first first SOURCES first.c mesh.c DEPENDS mesh.h)
  rootball_wrapped_program(tutorial_shallow shallow SOURCES first.c mesh.c FLAGS --shallow DEPENDS mesh.h)
  rootball_wrapped_program(tutorial_fast fast SOURCES fast.c mesh.c DEPENDS mesh.h)
endif()
