add_executable(insight_mesh data/mesh.c)
target_link_libraries(insight_mesh PRIVATE rootball)
add_executable(insight_mesh_static data/mesh.c)
target_link_libraries(insight_mesh_static PRIVATE rootball_static)

find_program(BATS bats)
list(JOIN ROOTBALL_SANITIZE_FLAGS " " sanitize)
if(BATS)
  add_test(NAME insight.settings COMMAND ${BATS} ${CMAKE_CURRENT_SOURCE_DIR}/settings.bats)
else()
  add_test(NAME insight.settings COMMAND sh -c "echo 'bats is not installed'; exit 77")
endif()
set_tests_properties(insight.settings PROPERTIES SKIP_RETURN_CODE 77
  ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};SANITIZE=${sanitize};CMAKE=${CMAKE_COMMAND}")

if(TARGET rootball-cc AND HAVE_GCC_OFFLOAD AND NOT ROOTBALL_SANITIZE)
  foreach(name swarm stray)
    add_custom_command(OUTPUT ${name}-gpu
      COMMAND $<TARGET_FILE:rootball-cc> --shallow -O2 ${CMAKE_CURRENT_SOURCE_DIR}/data/${name}.c
        -o ${name}-gpu
      DEPENDS data/${name}.c rootball-cc VERBATIM)
  endforeach()
  add_custom_target(insight_gpu_programs ALL DEPENDS swarm-gpu stray-gpu)
  add_test(NAME insight.gpu COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/faults.sh
    $<TARGET_FILE:rootball_tool> ${CMAKE_CURRENT_BINARY_DIR})
  set_tests_properties(insight.gpu PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu)
endif()
