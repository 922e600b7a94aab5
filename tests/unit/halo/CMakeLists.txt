add_executable(halo_tests main.c test_plans.c test_random.c test_errors.c)
target_link_libraries(halo_tests PRIVATE rootball rootball_flags ${CMOCKA_LIBRARY})
add_test(NAME halo.sim COMMAND halo_tests sim)
add_test(NAME halo.cuda COMMAND halo_tests cuda)
set_tests_properties(halo.cuda PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)

# The same suites under OpenACC's device, which the plugin makes a sim one.
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  get_target_property(sources halo_tests SOURCES)
  add_executable(halo_tests_openacc ${sources})
  target_link_libraries(halo_tests_openacc PRIVATE
    rootball rootball_flags ${CMOCKA_LIBRARY} rootball_plugin gomp)
  target_link_options(halo_tests_openacc PRIVATE LINKER:--no-as-needed)
  add_test(NAME halo.openacc.sim COMMAND halo_tests_openacc openacc)
endif()
