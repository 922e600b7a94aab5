if(TARGET rootball-cc)
  add_executable(test_directives test_directives.c)
  target_link_libraries(test_directives PRIVATE rootball_cc_text ${CMOCKA_LIBRARY})
endif()
rootball_test(compiler.directives COMMAND test_directives NEEDS rootball-cc)

add_executable(test_overlap test_overlap.c)
target_link_libraries(test_overlap PRIVATE rootball_flags ${CMOCKA_LIBRARY})
rootball_test(compiler.overlap COMMAND test_overlap)
