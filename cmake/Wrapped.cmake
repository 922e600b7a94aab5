# rootball_wrapped_program(TARGET OUTPUT SOURCES file... [FLAGS flag...] [DEPENDS thing...])
# Builds a program with this build's own wrapper, and again whenever a part of the wrapper changes.
function(rootball_wrapped_program target output)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" "SOURCES;FLAGS;DEPENDS")
  list(TRANSFORM given_SOURCES PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ REGEX "^[^/]")
  get_target_property(link_inputs rootball_link_inputs FILES)
  set(parts rootball-cc rootball_rewrite rootball_codegen rootball_acc ${link_inputs})
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -E env ROOTBALL_CC=${CMAKE_C_COMPILER} $<TARGET_FILE:rootball-cc>
      -O2 ${ROOTBALL_SANITIZE_FLAGS} ${given_SOURCES} ${given_FLAGS} -o ${output}
    DEPENDS ${given_SOURCES} ${given_DEPENDS} ${parts} VERBATIM)
  add_custom_target(${target} ALL DEPENDS ${output})
endfunction()
