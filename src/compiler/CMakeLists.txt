# Bitcode, passes and the syntax tree all change between LLVM's releases, so libclang, clang and the
# LLVM library must be of the one version that the tests have passed with.
set(llvm_version 19)
find_program(LLVM_CONFIG NAMES llvm-config-${llvm_version} llvm-config
  HINTS /usr/lib/llvm-${llvm_version}/bin /usr/lib64/llvm${llvm_version}/bin)
set(llvm_found "")
if(LLVM_CONFIG)
  execute_process(COMMAND ${LLVM_CONFIG} --version --bindir --includedir --libdir
    OUTPUT_VARIABLE llvm_found OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(REPLACE "\n" ";" llvm_found "${llvm_found}")
  list(POP_FRONT llvm_found llvm_found_version llvm_bin llvm_include llvm_lib)
  if(NOT llvm_found_version MATCHES "^${llvm_version}\\.")
    message(STATUS "rootball-cc is left out: ${LLVM_CONFIG} is LLVM ${llvm_found_version}, and only "
      "LLVM ${llvm_version} is supported. Install that, or name its llvm-config with -DLLVM_CONFIG=")
    unset(LLVM_CONFIG CACHE)
    return()
  endif()
endif()
set(clang ${llvm_bin}/clang)
set(LIBCLANG_INCLUDE_DIR ${llvm_include})
find_library(LIBCLANG_${llvm_version}_LIBRARY clang PATHS ${llvm_lib} NO_DEFAULT_PATH)
find_library(LLVM_${llvm_version}_LIBRARY NAMES LLVM-${llvm_version} LLVM
  PATHS ${llvm_lib} NO_DEFAULT_PATH)
set(libclang ${LIBCLANG_${llvm_version}_LIBRARY})
set(libllvm ${LLVM_${llvm_version}_LIBRARY})
find_path(UTHASH_INCLUDE_DIR uthash.h)
if(NOT libclang OR NOT libllvm OR NOT UTHASH_INCLUDE_DIR OR NOT EXISTS ${clang}
    OR NOT EXISTS ${llvm_include}/clang-c/Index.h OR NOT EXISTS ${llvm_include}/llvm-c/Core.h)
  message(STATUS "rootball-cc is left out: it needs uthash, and version ${llvm_version} of clang, "
    "libclang and LLVM (Debian: clang-${llvm_version} libclang-${llvm_version}-dev "
    "llvm-${llvm_version}-dev uthash-dev)")
  return()
endif()

# Tokens, directives and edits: all that needs no libclang.
file(GLOB sources CONFIGURE_DEPENDS *.c syntax/*.c)
add_library(rootball_cc_text STATIC ${sources})
target_include_directories(rootball_cc_text SYSTEM PRIVATE ${UTHASH_INCLUDE_DIR})
target_link_libraries(rootball_cc_text PUBLIC rootball_flags)

file(GLOB sources CONFIGURE_DEPENDS analysis/*.c)
add_library(rootball_cc_analysis STATIC ${sources})
target_include_directories(rootball_cc_analysis SYSTEM PUBLIC ${llvm_include})
target_link_libraries(rootball_cc_analysis PUBLIC rootball_cc_text ${libclang})

file(GLOB sources CONFIGURE_DEPENDS driver/*.c)
list(FILTER sources EXCLUDE REGEX "/(driver|options_unit)\\.c$")
add_library(rootball_cc_stages STATIC ${sources})
target_compile_definitions(rootball_cc_stages PUBLIC CLANG_PATH="${clang}")
target_link_libraries(rootball_cc_stages PUBLIC rootball_cc_text)
set_target_properties(rootball_cc_text rootball_cc_analysis rootball_cc_stages PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(libexec)

function(add_driver target name variable compiler)
  add_executable(${target} driver/driver.c)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
  target_compile_definitions(${target} PRIVATE
    PROGRAM="${name}" COMPILER_VARIABLE="${variable}" DEFAULT_COMPILER="${compiler}")
  target_link_libraries(${target} PRIVATE rootball_cc_stages)
  add_dependencies(${target}
    rootball_rewrite rootball_codegen rootball_link_inputs rootball_acc rootball_plugin)
  if(TARGET rootball_check)
    add_dependencies(${target} rootball_check)
  endif()
endfunction()
add_driver(rootball-cc rootball-cc ROOTBALL_CC gcc)
add_driver(rootball-cxx rootball-c++ ROOTBALL_CXX g++)

foreach(tool ar ranlib)
  set(script ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/rootball-gcc-${tool})
  configure_file(driver/gcc-tool.sh.in ${script} @ONLY)
  if(ROOTBALL_INSTALL)
    install(PROGRAMS ${script} DESTINATION bin)
  endif()
endforeach()

file(GLOB sources CONFIGURE_DEPENDS shapes/generator/*.c)
add_executable(rootball-shapes ${sources})
target_link_libraries(rootball-shapes PRIVATE rootball_cc_analysis rootball_cc_stages)
set_target_properties(rootball-shapes PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
