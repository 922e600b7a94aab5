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
foreach(name classes.cpp queues.c races.c stale.c)
  list(APPEND faulty ${CMAKE_CURRENT_SOURCE_DIR}/data/${name})
endforeach()
foreach(program ${faulty})
  get_filename_component(name ${program} NAME_WE)
  rootball_test(check.fixes.${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fixes.sh ${bin} ${program} ${needs})
endforeach()
