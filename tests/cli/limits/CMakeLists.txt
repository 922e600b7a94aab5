if(NOT TARGET rootball-cc OR NOT CMAKE_C_COMPILER_ID STREQUAL GNU)
  rootball_test(limits COMMAND declared NEEDS limits_declared)
  return()
endif()

function(add_limits_program name)
  rootball_wrapped_program(limits_${name} ${name} SOURCES data/limits.c data/plain.c
    FLAGS ${ARGN} -O1 -s -w -pthread)
endfunction()

set(on_the_heap offset_pointer dangling_pointer
  argument_from_plain_file
  named_null_table)

add_limits_program(declared --acc=sim -DDECLARED)
add_limits_program(inferred --acc=sim)
foreach(limit ${on_the_heap})
  add_test(NAME limits.${limit} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/remedy.sh ${limit})
endforeach()

if(NOT ROOTBALL_SANITIZE)
  add_limits_program(managed --acc=managed -DMANAGED)
  add_test(NAME limits.managed COMMAND ${CMAKE_CURRENT_BINARY_DIR}/managed ${on_the_heap})
  set_tests_properties(limits.managed PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu)
endif()
