set(needs NEEDS rootball-cc rootball_check NO_SANITIZER)
set(bin ${PROJECT_BINARY_DIR}/bin)

rootball_test(check.links COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/links.sh ${bin} ${needs})

# Optimisation changes which loads and stores there are, and what is inlined.
file(GLOB programs CONFIGURE_DEPENDS data/*.c data/*.cpp)
foreach(program ${programs})
  get_filename_component(name ${program} NAME_WE)
  foreach(level O0 O2)
    rootball_test(check.${name}.${level}
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scenarios.sh ${bin} ${program} -${level} ${needs})
  endforeach()
endforeach()

file(GLOB faulty CONFIGURE_DEPENDS ../../programs/bugs/*.c* ../../programs/reports/*.c*)
list(APPEND faulty ${programs})
list(FILTER faulty EXCLUDE REGEX "/(silent.c|left_in_main.cpp)$")
foreach(program ${faulty})
  get_filename_component(name ${program} NAME_WE)
  rootball_test(check.fixes.${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fixes.sh ${bin} ${program} ${needs})
endforeach()
