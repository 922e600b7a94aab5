if(TARGET rootball_acc)
  add_executable(test_extents test_extents.c)
  target_compile_options(test_extents PRIVATE -fno-builtin)
  target_link_libraries(test_extents PRIVATE
    rootball_acc rootball_flags ${CMOCKA_LIBRARY} Threads::Threads)
endif()
rootball_test(runtime.extents COMMAND test_extents NEEDS rootball_acc THREADED)
