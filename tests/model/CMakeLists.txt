# The library's byte-level model is one of the suites that unit/library runs on every back end.
add_executable(generate_program generate_program.c)
target_link_libraries(generate_program PRIVATE rootball_flags)
rootball_bats(model.generated generated.bats NEEDS rootball-cc
  ENVIRONMENT GENERATE=$<TARGET_FILE:generate_program>)
rootball_start_early(model.generated)

if(TARGET rootball-cc)
  rootball_wrapped_program(model_tracked_bytes tracked_bytes SOURCES data/tracked_bytes.c
    FLAGS --acc=sim -lrootball)
  rootball_test(model.tracked_bytes COMMAND ${CMAKE_CURRENT_BINARY_DIR}/tracked_bytes 100)
  rootball_wrapped_program(model_sequences sequences SOURCES data/sequences.c FLAGS --acc=sim -lrootball)
  rootball_wrapped_program(model_sequences_by_member sequences_by_member SOURCES data/sequences.c
    FLAGS --acc=sim -DBY_MEMBER -lrootball)
  rootball_test(model.sequences COMMAND ${CMAKE_CURRENT_BINARY_DIR}/sequences)
  rootball_test(model.sequences.by_member COMMAND ${CMAKE_CURRENT_BINARY_DIR}/sequences_by_member)
  rootball_wrapped_program(model_patches patches SOURCES data/patches.c FLAGS --acc=sim)
  rootball_wrapped_program(model_patches_by_member patches_by_member SOURCES data/patches.c
    FLAGS --acc=sim -DBY_MEMBER)
  rootball_test(model.patches COMMAND ${CMAKE_CURRENT_BINARY_DIR}/patches)
  rootball_test(model.patches.by_member COMMAND ${CMAKE_CURRENT_BINARY_DIR}/patches_by_member)
  rootball_test(model.patches.detached_member COMMAND ${CMAKE_CURRENT_BINARY_DIR}/patches_by_member 101718 1)
endif()

add_executable(generate_data generate_data.c generate_deep.c generate_standard.c)
target_link_libraries(generate_data PRIVATE rootball_flags)

# The checker also objects to stale values, which standard programs may well read.
set(try ${CMAKE_CURRENT_SOURCE_DIR}/data_programs.sh ${PROJECT_BINARY_DIR})
rootball_test(model.data.standard.sim COMMAND ${try} sim standard 1 40 NEEDS rootball-cc)
rootball_test(model.data.deep.sim COMMAND ${try} sim deep 1 40 NEEDS rootball-cc)
rootball_test(model.data.deep.short_slices COMMAND ${try} sim deep 801271 1 2 NEEDS rootball-cc)
rootball_test(model.data.deep.check COMMAND ${try} check deep 101 25
  NEEDS rootball-cc rootball_check NO_SANITIZER)
foreach(first 1 51 101)
  foreach(kind standard deep)
    rootball_test(model.data.${kind}.${first}.gpu COMMAND ${try} gpu ${kind} ${first} 50 1
      NEEDS rootball-cc NO_SANITIZER GPU)
  endforeach()
endforeach()
