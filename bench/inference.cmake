if(NOT TARGET rootball-cc OR ROOTBALL_SANITIZE)
  skip_bench_program(5-inference "skipped inferred data: it needs rootball-cc and no sanitizer")
  return()
endif()

file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/inference)
foreach(mode gpu sim)
  rootball_wrapped_program(bench_inference_${mode} inference/${mode}
    SOURCES inference.c table.c FLAGS --acc=${mode} -D_GNU_SOURCE DEPENDS table.h)
  add_dependencies(bench_programs bench_inference_${mode})
endforeach()
configure_file(inference.sh ${BENCH_PROGRAMS}/5-inference COPYONLY)
