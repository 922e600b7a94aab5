file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.bats)
foreach(suite ${suites})
  get_filename_component(name ${suite} NAME_WE)
  rootball_bats(runtime.${name} ${suite} NEEDS rootball-cc)
endforeach()

rootball_test(runtime.gpu COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/on_gpu.sh ${PROJECT_BINARY_DIR}
  NEEDS rootball-cc GPU)
