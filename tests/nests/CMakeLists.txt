add_executable(generate_nests loops.c main.c statements.c text.c values.c)
target_link_libraries(generate_nests PRIVATE rootball_flags)

set(run ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR})
rootball_test(nests.sim COMMAND ${run} sim 1 60 NEEDS rootball-cc)
rootball_test(nests.multicore COMMAND ${run} multicore 101 60 NEEDS rootball-cc)
rootball_test(nests.check COMMAND ${run} check 201 20 NEEDS rootball-cc rootball_check NO_SANITIZER)
