# A library of its own folder, so that libgomp finds it only in programs that link it.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/rootball)

# Its file name differs from its soname, so that no search path can lead libgomp to it.
add_library(rootball_no_gpu MODULE no_gpu.c)
set_target_properties(rootball_no_gpu PROPERTIES OUTPUT_NAME rootball-no-gpu)
target_link_options(rootball_no_gpu PRIVATE LINKER:-soname,libgomp-plugin-nvptx.so.1)
target_link_libraries(rootball_no_gpu PRIVATE rootball rootball_flags)

add_library(rootball_plugin SHARED offload.c declared.c)
add_library(rootball::sim ALIAS rootball_plugin)
add_dependencies(rootball_plugin rootball_no_gpu)
set_target_properties(rootball_plugin PROPERTIES
  OUTPUT_NAME gomp-plugin-gcn SOVERSION 1 EXPORT_NAME sim)
target_compile_definitions(rootball_plugin PRIVATE
  RBI_NO_GPU_FILE="$<TARGET_FILE_NAME:rootball_no_gpu>")
target_link_libraries(rootball_plugin
  PUBLIC rootball PRIVATE rootball_flags Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(rootball_plugin PRIVATE LINKER:-z,nodelete)

# Programs call nothing in the plugin, so a linker would drop it as unneeded.
target_link_options(rootball_plugin INTERFACE LINKER:--no-as-needed)
target_compile_options(rootball_plugin INTERFACE
  $<$<COMPILE_LANGUAGE:C,CXX>:-fno-builtin-acc_on_device>)
