# rootball_shapes(TARGET HEADER OUTPUT [argument...])
#
# Has `rootball shapes` write the header OUTPUT from HEADER into a folder on TARGET's include path,
# and again when HEADER or a file that it includes changes.
# It sees TARGET's include folders and definitions, and the arguments.
function(rootball_shapes target header output)
  get_filename_component(header "${header}" ABSOLUTE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/rootball_shapes/${target}")
  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  set(generator "")
  if(TARGET rootball-shapes)
    set(generator rootball-shapes)
  endif()
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT "${folder}/${output}"
    COMMAND rootball::tool shapes "${header}" -o "${folder}/${output}" ${ARGN}
      "--depfile=${folder}/${output}.d"
      "-I$<JOIN:${includes},;-I>" "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>"
    DEPENDS "${header}" ${generator}
    DEPFILE "${folder}/${output}.d"
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${target} PRIVATE "${folder}/${output}")
  get_filename_component(header_folder "${header}" DIRECTORY)
  target_include_directories(${target} PRIVATE "${folder}" "${header_folder}")
endfunction()
