# UBSan is for the wrapper and its runtime, not the programs.
list(REMOVE_ITEM ROOTBALL_SANITIZE_FLAGS -fsanitize=undefined)

file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.bats)
foreach(suite ${suites})
  get_filename_component(name ${suite} NAME_WE)
  rootball_bats(compiler.${name} ${suite} NEEDS rootball-cc)
endforeach()
rootball_start_early(compiler.libraries compiler.manners)
