# add_check_test(NAME COMMAND...)
function(add_check_test name)
  if(NOT TARGET rootball_check OR NOT TARGET rootball-cc)
    add_test(NAME check.${name} COMMAND sh -c "echo 'the wrapper or the checker was not built'; exit 77")
  elseif(ROOTBALL_SANITIZE)
    add_test(NAME check.${name} COMMAND sh -c "echo '--check excludes sanitizers'; exit 77")
  else()
    add_test(NAME check.${name} COMMAND ${ARGN})
  endif()
  set_tests_properties(check.${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

set(bin ${PROJECT_BINARY_DIR}/bin)
foreach(kind bugs c cxx)
  add_check_test(cases.${kind}
    ${PROJECT_SOURCE_DIR}/tests/cases/run ${bin} ${PROJECT_SOURCE_DIR}/tests/cases/${kind} --check)
endforeach()

add_check_test(links ${CMAKE_CURRENT_SOURCE_DIR}/links.sh ${bin})

# Optimisation changes which loads and stores there are, and what is inlined.
file(GLOB programs CONFIGURE_DEPENDS data/*.c data/*.cpp)
foreach(program ${programs})
  get_filename_component(name ${program} NAME_WE)
  foreach(level O0 O2)
    add_check_test(${name}.${level} ${CMAKE_CURRENT_SOURCE_DIR}/scenarios.sh ${bin} ${program} -${level})
  endforeach()
endforeach()
