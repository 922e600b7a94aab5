add_executable(insight_mesh data/mesh.c)
target_link_libraries(insight_mesh PRIVATE rootball)
add_executable(insight_mesh_static data/mesh.c)
target_link_libraries(insight_mesh_static PRIVATE rootball_static)

rootball_bats(insight.settings settings.bats ENVIRONMENT CMAKE=${CMAKE_COMMAND})

if(TARGET rootball-cc AND HAVE_GCC_OFFLOAD AND NOT ROOTBALL_SANITIZE)
  foreach(name swarm stray)
    add_custom_command(OUTPUT ${name}-gpu
      COMMAND $<TARGET_FILE:rootball-cc> --shallow -O2 ${CMAKE_CURRENT_SOURCE_DIR}/data/${name}.c
        -o ${name}-gpu
      DEPENDS data/${name}.c rootball-cc VERBATIM)
  endforeach()
  add_custom_target(insight_gpu_programs ALL DEPENDS swarm-gpu stray-gpu)
endif()
rootball_test(insight.gpu NEEDS insight_gpu_programs GPU
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/faults.sh $<TARGET_FILE:rootball_tool> ${CMAKE_CURRENT_BINARY_DIR})
