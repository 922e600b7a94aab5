add_executable(test_extents test_extents.c)
target_compile_options(test_extents PRIVATE -fno-builtin)
target_link_libraries(test_extents PRIVATE
  rootball_acc rootball_flags ${CMOCKA_LIBRARY} Threads::Threads)
add_test(NAME acc.extents COMMAND test_extents)

add_executable(generate_program generate_program.c)
target_link_libraries(generate_program PRIVATE rootball_flags)

find_program(BATS bats)
list(JOIN ROOTBALL_SANITIZE_FLAGS " " sanitize)
foreach(suite directives linking isolation generated managed)
  if(BATS)
    add_test(NAME acc.${suite} COMMAND ${BATS} ${CMAKE_CURRENT_SOURCE_DIR}/${suite}.bats)
  else()
    add_test(NAME acc.${suite} COMMAND sh -c "echo 'bats is not installed'; exit 77")
  endif()
  set_tests_properties(acc.${suite} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
    "BUILD=${PROJECT_BINARY_DIR};SANITIZE=${sanitize};GENERATE=$<TARGET_FILE:generate_program>")
endforeach()

add_test(NAME acc.gpu COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/on_gpu.sh ${PROJECT_BINARY_DIR})
set_tests_properties(acc.gpu PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu)
