# One program holds the library's suites, and each runs on every back end.
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

add_executable(library_tests main.c harness.c fixtures.c graph.c model.c
  test_structures.c test_rules.c test_updates.c test_errors.c test_model.c)
target_link_libraries(library_tests PRIVATE rootball rootball_flags ${CMOCKA_LIBRARY} Threads::Threads)

foreach(suite structures rules updates errors model)
  add_test(NAME library.sim.${suite} COMMAND library_tests sim ${suite})
endforeach()
