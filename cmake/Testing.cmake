# How tests are declared. One that cannot run in this build shows as skipped, with the reason.
enable_testing()
find_program(BATS bats)
if(NOT ROOTBALL_SANITIZE)
  set(NO_SANITIZER ON)
endif()

# rootball_test(NAME COMMAND word... [NEEDS thing...] [ENVIRONMENT setting...] [GPU] [THREADED])
#   NEEDS     targets that must exist, and variables that must be true
#   GPU       the command exits 77 without one; `ctest -L gpu` and the bundle run these tests
#   THREADED  it has something for ThreadSanitizer to see; `make sanitize` gives it only these
# The command finds the build folder in BUILD, and that build's sanitizer flags in SANITIZE.
function(rootball_test name)
  cmake_parse_arguments(PARSE_ARGV 1 given "GPU;THREADED" "" "COMMAND;NEEDS;ENVIRONMENT")
  foreach(needed ${given_NEEDS})
    if(NOT TARGET ${needed} AND NOT ${needed})
      set(given_COMMAND sh -c "echo 'skipped: it needs ${needed}' && exit 77")
    endif()
  endforeach()
  add_test(NAME ${name} COMMAND ${given_COMMAND})
  list(JOIN ROOTBALL_SANITIZE_FLAGS " " sanitize)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};SANITIZE=${sanitize};${given_ENVIRONMENT}")
  if(given_GPU)
    set_property(TEST ${name} APPEND PROPERTY LABELS gpu)
  endif()
  if(given_THREADED)
    set_property(TEST ${name} APPEND PROPERTY LABELS threaded)
  endif()
endfunction()

# For tests of twenty seconds or more. CTest has no times in a fresh build, and one that it started
# last would leave the other cores idle.
function(rootball_start_early)
  set_tests_properties(${ARGN} PROPERTIES COST 100)
endfunction()

# rootball_bats(NAME FILE ...): the same for a bats file in the current folder.
function(rootball_bats name file)
  rootball_test(${name} ${ARGN} COMMAND ${BATS} ${CMAKE_CURRENT_SOURCE_DIR}/${file} NEEDS BATS)
endfunction()
