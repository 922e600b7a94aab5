# The .deb and the source tarball, both in the build folder's packages/.
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The Rootball authors")
set(CPACK_PACKAGE_VENDOR "The Rootball authors")
set(CPACK_PACKAGE_DESCRIPTION
  "An OpenACC compiler for C and C++, which moves a pointer-linked structure as one thing.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_GENERATOR DEB)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
if(TARGET rootball-cc)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc, g++, binutils, clang-19")
endif()

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME rootball-${PROJECT_VERSION})
# Build folders, and all hidden ones but .ci.
string(REGEX REPLACE "[][+.*?^$()|]" "\\\\\\0" root ${PROJECT_SOURCE_DIR})
set(CPACK_SOURCE_IGNORE_FILES "^${root}/build[^/]*/" "^${root}/\\.([^c/]|c[^i/])[^/]*/"
  "^${root}/\\.git$")
include(CPack)
