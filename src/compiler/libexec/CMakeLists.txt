# What the wrapper keeps in lib/rootball: the programs that load libclang and LLVM, and the objects
# and bitcode that it adds to links.
get_filename_component(compiler ${CMAKE_CURRENT_SOURCE_DIR} DIRECTORY)
set(kernel ${PROJECT_SOURCE_DIR}/src/kernel)
set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/rootball)
set(abi_header ${PROJECT_SOURCE_DIR}/include/rootball_acc.h)
file(MAKE_DIRECTORY ${folder})

# ---- rootball-rewrite ----

file(GLOB preludes CONFIGURE_DEPENDS ${compiler}/lower/prelude/*.inc)
foreach(prelude ${preludes})
  get_filename_component(name ${prelude} NAME_WE)
  string(REGEX MATCH "^cxx" is_cxx ${name})
  add_custom_command(OUTPUT ${name}.txt
    COMMAND ${CMAKE_C_COMPILER} -E -P -undef -nostdinc -w -x c "$<$<BOOL:${is_cxx}>:-D__cplusplus>"
      -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src ${prelude} -o ${name}.txt
    DEPENDS ${preludes} ${abi_header} ${kernel}/markers.h ${kernel}/addresses.h
    COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND texts ${CMAKE_CURRENT_BINARY_DIR}/${name}.txt)
endforeach()
set_source_files_properties(${compiler}/lower/embedded.c PROPERTIES OBJECT_DEPENDS "${texts}"
  COMPILE_DEFINITIONS EMBEDDED_FOLDER="${CMAKE_CURRENT_BINARY_DIR}" COMPILE_OPTIONS -fno-lto)

file(GLOB sources CONFIGURE_DEPENDS
  ${compiler}/lower/*.c ${compiler}/lower/*/*.c ${compiler}/shapes/*.c ${compiler}/advice/*.c)
add_executable(rootball_rewrite ${sources})
target_link_libraries(rootball_rewrite PRIVATE rootball_cc_analysis)
set_target_properties(rootball_rewrite PROPERTIES OUTPUT_NAME rootball-rewrite)

# ---- rootball-codegen ----

file(GLOB sources CONFIGURE_DEPENDS
  ${compiler}/codegen/*.c ${compiler}/schedule/*.c ${kernel}/schedule*.c)
add_executable(rootball_codegen ${sources})
target_include_directories(rootball_codegen SYSTEM PRIVATE ${llvm_include})
target_link_libraries(rootball_codegen PRIVATE rootball_cc_stages ${libllvm} stdc++)
set_target_properties(rootball_codegen PROPERTIES OUTPUT_NAME rootball-codegen)

set_target_properties(rootball_rewrite rootball_codegen PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${folder} INSTALL_RPATH_USE_LINK_PATH ON)

# ---- The device library ----

set(flags_for_gpu --target=nvptx64-nvidia-cuda -march=sm_70 --cuda-feature=+ptx63
  -Wno-unknown-cuda-version)
set(flags_for_sim -fPIC -fno-plt)
set(flags_for_host -fPIC)

set(device_flags -std=gnu11 -O2 -ffreestanding -fno-math-errno
  -Wall -Wextra -Wconversion $<$<BOOL:${ROOTBALL_WERROR}>:-Werror>
  -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_SOURCE_DIR}/include)

# The kernel that reads marks belongs to the CUDA back end, which has it as text.
set(ptx ${CMAKE_CURRENT_BINARY_DIR}/take_marks.ptx)
add_custom_command(OUTPUT ${ptx}
  COMMAND ${clang} -S ${device_flags} ${flags_for_gpu} -MD -MF ${ptx}.d ${kernel}/take_marks.c
    -o ${ptx}
  DEPENDS ${kernel}/take_marks.c DEPFILE ${ptx}.d COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(rootball_take_marks DEPENDS ${ptx})
add_dependencies(rootball rootball_take_marks)
add_dependencies(rootball_static rootball_take_marks)
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/device/cuda_kernels.c
  TARGET_DIRECTORY rootball PROPERTIES
  OBJECT_DEPENDS ${ptx} COMPILE_DEFINITIONS TAKE_MARKS_PTX="${ptx}" COMPILE_OPTIONS -fno-lto)

# Compiles the sources that follow into lib/rootball/NAME-MACHINE.bc.
function(add_bitcode name machine)
  string(TOUPPER ${machine} constant)
  set(parts "")
  foreach(source ${ARGN})
    get_filename_component(stem ${source} NAME_WE)
    set(part ${CMAKE_CURRENT_BINARY_DIR}/${name}-${machine}-${stem}.bc)
    add_custom_command(OUTPUT ${part}
      COMMAND ${clang} -c -emit-llvm ${device_flags} ${flags_for_${machine}} -DRBI_FOR_${constant}
        -MD -MF ${part}.d ${source} -o ${part}
      DEPENDS ${source} DEPFILE ${part}.d COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND parts ${part})
  endforeach()
  if(parts)
    set(whole ${folder}/${name}-${machine}.bc)
    add_custom_command(OUTPUT ${whole}
      COMMAND ${llvm_bin}/llvm-link ${parts} -o ${whole} DEPENDS ${parts} VERBATIM)
    set(link_inputs ${link_inputs} ${whole} PARENT_SCOPE)
  endif()
endfunction()

add_bitcode(shortcuts sim ${kernel}/shortcuts.c)
file(GLOB sources CONFIGURE_DEPENDS ${kernel}/team*.c)
foreach(machine gpu sim host)
  # Its loops are to be unrolled once a kernel has given them their counts.
  list(APPEND flags_for_${machine} -Xclang -disable-llvm-passes)
  add_bitcode(team ${machine} ${sources})
endforeach()
add_bitcode(marks gpu ${kernel}/marks.c)
file(GLOB sources CONFIGURE_DEPENDS ${kernel}/libc/*.c)
# This one has the host's ABI, and is retargeted at the link; see kernel/libc/gpu.h.
set(flags_for_gpu -D_GNU_SOURCE -ffp-contract=off -fno-stack-protector -fno-unwind-tables
  -fno-vectorize -fno-slp-vectorize -fno-unroll-loops -U_FORTIFY_SOURCE)
add_bitcode(libc gpu ${sources})

# ---- Objects that tell the runtime the link's options ----

foreach(option sim check managed multicore)
  string(TOUPPER ${option} constant)
  add_custom_command(OUTPUT ${folder}/${option}.o
    COMMAND ${CMAKE_C_COMPILER} -c -O2 -fPIC -I${PROJECT_SOURCE_DIR}/include
      -DUNIT_OPTIONS=ROOTBALL_ACC_OPTION_${constant} ${compiler}/driver/options_unit.c
      -o ${folder}/${option}.o
    DEPENDS ${compiler}/driver/options_unit.c ${abi_header} VERBATIM)
  list(APPEND link_inputs ${folder}/${option}.o)
endforeach()
add_custom_target(rootball_link_inputs ALL DEPENDS ${link_inputs})
set_target_properties(rootball_link_inputs PROPERTIES FILES "${link_inputs}")

if(ROOTBALL_INSTALL)
  install(TARGETS rootball_rewrite rootball_codegen RUNTIME DESTINATION lib/rootball)
  install(FILES ${link_inputs} DESTINATION lib/rootball)
endif()
