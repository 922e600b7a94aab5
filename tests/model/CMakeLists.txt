# The byte-level model is one of the suites that unit/library runs on every back end.
add_executable(generate_program generate_program.c)
target_link_libraries(generate_program PRIVATE rootball_flags)
rootball_bats(model.generated generated.bats NEEDS rootball-cc
  ENVIRONMENT GENERATE=$<TARGET_FILE:generate_program>)
