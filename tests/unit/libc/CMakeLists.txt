# The GPU's C library, built for the host, so that it can be compared with glibc.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/kernel/libc/*.c)
list(FILTER sources EXCLUDE REGEX "/(atomics|builtins|output|cxx)\\.c$")
add_library(kernel_libc MODULE ${sources} gpu_on_host.c)
target_compile_options(kernel_libc PRIVATE
  -fno-builtin -ffp-contract=off -fvisibility=default -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(kernel_libc PRIVATE -Wl,-Bsymbolic)
target_link_libraries(kernel_libc PRIVATE rootball_flags m)

foreach(name maths text)
  add_executable(test_libc_${name} test_${name}.c)
  target_compile_definitions(test_libc_${name} PRIVATE KERNEL_LIBC="$<TARGET_FILE:kernel_libc>")
  target_link_libraries(test_libc_${name} PRIVATE rootball_flags ${CMOCKA_LIBRARY} ${CMAKE_DL_LIBS} m)
  add_dependencies(test_libc_${name} kernel_libc)
  rootball_test(libc.${name} COMMAND test_libc_${name} NEEDS NO_SANITIZER)
endforeach()
