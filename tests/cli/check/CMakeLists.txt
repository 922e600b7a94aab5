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
