# The newest libclang that is known to work comes first; 17 is the oldest with all that is called.
set(llvm_folders "")
foreach(version 19 20 21 22 18 17)
  list(APPEND llvm_folders /usr/lib/llvm-${version})
endforeach()
find_path(LIBCLANG_INCLUDE_DIR clang-c/Index.h HINTS ${llvm_folders} PATH_SUFFIXES include)
find_library(LIBCLANG_LIBRARY clang HINTS ${LIBCLANG_INCLUDE_DIR}/../lib)
find_path(UTHASH_INCLUDE_DIR uthash.h)
if(NOT LIBCLANG_INCLUDE_DIR OR NOT LIBCLANG_LIBRARY OR NOT UTHASH_INCLUDE_DIR)
  message(STATUS "rootball-cc is left out: it needs libclang 17 or later, and uthash")
  return()
endif()

# Tokens, directives and edits: all that needs no libclang.
add_library(rootball_cc_text STATIC
  support.c options.c syntax/lexer.c syntax/source.c syntax/diagnostics.c syntax/directive.c syntax/statement.c syntax/edits.c)
target_include_directories(rootball_cc_text SYSTEM PRIVATE ${UTHASH_INCLUDE_DIR})
target_link_libraries(rootball_cc_text PUBLIC rootball_flags)

add_library(rootball_cc_analysis STATIC
  analysis/types.c analysis/parse.c analysis/program.c analysis/walk.c analysis/names.c analysis/implied_this.c analysis/calls.c analysis/flow.c analysis/declarations.c
  analysis/device_code.c analysis/openmp_units.c analysis/pointer_uses.c analysis/casts.c)
target_include_directories(rootball_cc_analysis SYSTEM PUBLIC ${LIBCLANG_INCLUDE_DIR})
target_link_libraries(rootball_cc_analysis PUBLIC rootball_cc_text ${LIBCLANG_LIBRARY})

add_library(rootball_cc_stages STATIC driver/process.c driver/compile_stage.c driver/macros.c driver/link_stage.c)
target_link_libraries(rootball_cc_stages PUBLIC rootball_cc_text)
set_target_properties(rootball_cc_text rootball_cc_analysis rootball_cc_stages PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# What libexec builds into the rewriter.
set(preludes c_prelude c_device cxx_device assert_on_gpu cxx_prelude cxx_shapes cxx_casts
  cxx_vector cxx_string cxx_unique_ptr cxx_tuple cxx_optional cxx_variant)
set(passes lower/lower.c lower/items.c lower/paths.c lower/kernel.c lower/captures.c lower/constants.c lower/reductions.c lower/device_idioms.c
  lower/loops.c lower/host_data.c lower/routines.c lower/locals.c lower/literals.c lower/runtime_calls.c lower/comments.c
  shapes/shapes.c shapes/shapes_c.c shapes/shapes_cxx.c lower/unit.c lower/embedded.c
  analysis/uses.c analysis/schedule.c advice/advice.c advice/info.c
  lower/multicore/directives.c lower/multicore/clauses.c lower/multicore/sharing.c)
add_subdirectory(libexec)

function(add_driver target name variable compiler)
  add_executable(${target} driver/driver.c)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
  target_compile_definitions(${target} PRIVATE
    PROGRAM="${name}" COMPILER_VARIABLE="${variable}" DEFAULT_COMPILER="${compiler}")
  target_link_libraries(${target} PRIVATE rootball_cc_stages)
  add_dependencies(${target} rootball_rewrite rootball_option_units rootball_acc rootball_plugin)
  if(TARGET rootball_check)
    add_dependencies(${target} rootball_check)
  endif()
endfunction()
add_driver(rootball-cc rootball-cc ROOTBALL_CC gcc)
add_driver(rootball-cxx rootball-c++ ROOTBALL_CXX g++)

add_executable(rootball-shapes
  shapes/generator/main.c shapes/generator/generate.c shapes/generator/visits.c shapes/generator/records.c)
target_link_libraries(rootball-shapes PRIVATE rootball_cc_analysis rootball_cc_stages)
set_target_properties(rootball-shapes PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
