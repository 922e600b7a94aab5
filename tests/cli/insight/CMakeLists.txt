add_executable(insight_mesh data/mesh.c)
target_link_libraries(insight_mesh PRIVATE rootball)
add_executable(insight_mesh_static data/mesh.c)
target_link_libraries(insight_mesh_static PRIVATE rootball_static)

rootball_bats(insight.settings settings.bats ENVIRONMENT CMAKE=${CMAKE_COMMAND})

if(TARGET rootball-cc AND NOT ROOTBALL_SANITIZE)
  foreach(name swarm stray)
    rootball_wrapped_program(insight_${name} ${name}-gpu SOURCES data/${name}.c FLAGS --shallow)
  endforeach()
endif()
rootball_test(insight.gpu NEEDS insight_swarm GPU
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/faults.sh $<TARGET_FILE:rootball_tool> ${CMAKE_CURRENT_BINARY_DIR})
