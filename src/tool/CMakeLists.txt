add_executable(rootball_tool main.c info.c)
add_executable(rootball::tool ALIAS rootball_tool)
set_target_properties(rootball_tool PROPERTIES OUTPUT_NAME rootball EXPORT_NAME tool)
target_link_libraries(rootball_tool PRIVATE rootball rootball_flags ${CMAKE_DL_LIBS})
