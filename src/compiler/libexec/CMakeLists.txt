# What the wrapper keeps in lib/rootball: the rewriter, and objects that it adds to links.
get_filename_component(sources ${CMAKE_CURRENT_SOURCE_DIR} DIRECTORY)
set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/rootball)
set(abi_header ${PROJECT_SOURCE_DIR}/include/rootball_acc.h)
file(MAKE_DIRECTORY ${folder})

foreach(name ${preludes})
  string(REGEX MATCH "^cxx" is_cxx ${name})
  add_custom_command(OUTPUT ${name}.txt
    COMMAND ${CMAKE_C_COMPILER} -E -P -undef -nostdinc -w -x c "$<$<BOOL:${is_cxx}>:-D__cplusplus>"
      -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src ${sources}/lower/prelude/${name}.inc -o ${name}.txt
    DEPENDS ${sources}/lower/prelude/${name}.inc ${sources}/lower/prelude/c_prelude.inc ${abi_header}
      ${sources}/lower/prelude/c_device.inc ${PROJECT_SOURCE_DIR}/src/kernel/markers.h
    COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND texts ${CMAKE_CURRENT_BINARY_DIR}/${name}.txt)
endforeach()
set_source_files_properties(${sources}/lower/embedded.c PROPERTIES OBJECT_DEPENDS "${texts}"
  COMPILE_DEFINITIONS EMBEDDED_FOLDER="${CMAKE_CURRENT_BINARY_DIR}" COMPILE_OPTIONS -fno-lto)

list(APPEND passes lower/rewrite.c)
list(TRANSFORM passes PREPEND ${sources}/)
add_executable(rootball_rewrite ${passes})
target_link_libraries(rootball_rewrite PRIVATE rootball_cc_analysis)
set_target_properties(rootball_rewrite PROPERTIES OUTPUT_NAME rootball-rewrite
  RUNTIME_OUTPUT_DIRECTORY ${folder} INSTALL_RPATH_USE_LINK_PATH ON)

foreach(option check managed multicore)
  string(TOUPPER ${option} constant)
  add_custom_command(OUTPUT ${folder}/${option}.o
    COMMAND ${CMAKE_C_COMPILER} -c -O2 -fPIC -I${PROJECT_SOURCE_DIR}/include
      -DUNIT_OPTIONS=ROOTBALL_ACC_OPTION_${constant} ${sources}/driver/options_unit.c -o ${folder}/${option}.o
    DEPENDS ${sources}/driver/options_unit.c ${abi_header} VERBATIM)
  list(APPEND units ${folder}/${option}.o)
endforeach()
add_custom_target(rootball_option_units ALL DEPENDS ${units})

if(ROOTBALL_INSTALL)
  install(TARGETS rootball_rewrite RUNTIME DESTINATION lib/rootball)
  install(FILES ${units} DESTINATION lib/rootball)
endif()
