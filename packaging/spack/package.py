# A Spack recipe for Rootball. UNTRIED: Spack has never run it.
#
# Copy this folder into a Spack repository as packages/rootball, and build from a checkout:
#     spack dev-build rootball@0.1.0
from spack.package import *


class Rootball(CMakePackage):
    """Moves a pointer-linked C or C++ structure to a GPU and back as one thing."""

    license("MIT")

    version("0.1.0")

    variant("wrapper", default=True, description="Build rootball-cc and rootball-c++")
    variant("mpi", default=False, description="Build librootball-mpi")

    depends_on("c", type="build")
    depends_on("cmake@3.21:", type="build")
    depends_on("scdoc", type="build")
    depends_on("llvm@19 +clang", when="+wrapper")
    depends_on("elfutils", when="+wrapper")
    depends_on("uthash", type="build", when="+wrapper")
    depends_on("mpi", when="+mpi")

    requires("platform=linux")

    def cmake_args(self):
        return [
            self.define_from_variant("ROOTBALL_WRAPPER", "wrapper"),
            self.define_from_variant("ROOTBALL_MPI", "mpi"),
            self.define("ROOTBALL_EXAMPLES", False),
            self.define("ROOTBALL_TESTS", False),
            self.define("ROOTBALL_WERROR", False),
        ]
