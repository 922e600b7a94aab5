if(NOT TARGET rootball-cc)
  return()
endif()

# Three threads divide few loops evenly. ThreadSanitizer cannot see libgomp's barriers, and
# UBSan's object-size check objects to the cases' 1-based arrays.
function(add_cases name folder target)
  if(ROOTBALL_SANITIZE STREQUAL thread AND target STREQUAL multicore)
    add_test(NAME ${name} COMMAND sh -c "echo 'libgomp is not built for ThreadSanitizer'; exit 77")
  else()
    add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/tests/cases/run ${PROJECT_BINARY_DIR}/bin
      ${folder} --acc=${target} ${ROOTBALL_SANITIZE_FLAGS} -fno-sanitize=object-size ${ARGN})
  endif()
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "OMP_NUM_THREADS=3;OMP_WAIT_POLICY=passive;ASAN_OPTIONS=detect_leaks=0")
endfunction()

# The option also shows that these correct programs get no advice.
foreach(language c cxx)
  add_cases(multicore.cases.${language} ${PROJECT_SOURCE_DIR}/tests/cases/${language} multicore
    -Werror=openacc-parallelism)
endforeach()
add_cases(multicore.loops ${CMAKE_CURRENT_SOURCE_DIR}/cases multicore -Wall -Wextra -Werror)
add_cases(multicore.loops_on_sim ${CMAKE_CURRENT_SOURCE_DIR}/cases sim)
add_cases(multicore.threads ${CMAKE_CURRENT_SOURCE_DIR}/data multicore -Wall -Werror)
