if(NOT TARGET rootball-cc)
  return()
endif()

add_executable(test_directives test_directives.c)
target_link_libraries(test_directives PRIVATE rootball_cc_text ${CMOCKA_LIBRARY})
add_test(NAME cc.directives COMMAND test_directives)

# UBSan is for the wrapper and its runtime, not the programs: GCC cannot put it in device code.
set(user_sanitizers ${ROOTBALL_SANITIZE_FLAGS})
list(REMOVE_ITEM user_sanitizers -fsanitize=undefined)

# With --check, a kernel that touches host memory fails, where plain sim would let it pass.
set(sim --acc=sim ${user_sanitizers})
set(strictest ${sim})
if(TARGET rootball_check AND NOT ROOTBALL_SANITIZE)
  set(strictest --check)
endif()
set(shared_cases ${PROJECT_SOURCE_DIR}/tests/cases)
set(runner ${shared_cases}/run ${PROJECT_BINARY_DIR}/bin)
foreach(language c cxx)
  add_test(NAME cc.cases.${language} COMMAND ${runner} ${shared_cases}/${language} ${sim})
  add_test(NAME cc.styles.${language}
    COMMAND ${runner} ${CMAKE_CURRENT_SOURCE_DIR}/cases/${language} ${strictest})
  # These programs leave their memory for the end of the process to free.
  set_tests_properties(cc.styles.${language} PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
endforeach()

find_program(BATS bats)
list(JOIN user_sanitizers " " sanitize)
foreach(suite manners errors cxx)
  if(BATS)
    add_test(NAME cc.${suite} COMMAND ${BATS} ${CMAKE_CURRENT_SOURCE_DIR}/${suite}.bats)
  else()
    add_test(NAME cc.${suite} COMMAND sh -c "echo 'bats is not installed'; exit 77")
  endif()
  set_tests_properties(cc.${suite} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};SANITIZE=${sanitize}")
endforeach()

add_test(NAME cc.gpu COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/on_gpu.sh test ${PROJECT_BINARY_DIR})
set_tests_properties(cc.gpu PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu)
