"""Spack recipe for the source archive, which holds the built viewer and so needs no Node."""

import os

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import depends_on, license, variant, version


class Rankscope(CMakePackage):
    """Tells you why your parallel job is slow, from traces, Darshan logs and PerfMon files."""

    # The archive is looked for in the current folder, or in a Spack mirror.
    url = f"file://{os.getcwd()}/rankscope-0.1.0.tar.gz"
    manual_download = True

    license("MIT")
    version("0.1.0")
    variant("mpi", default=True, description="Build rankscope-mpi")

    depends_on("c", type="build")
    depends_on("cmake@3.20:", type="build")
    depends_on("pkgconfig", type="build")
    # These go into a shared library, and Spack builds three of them static unless it is told.
    depends_on("bzip2")
    depends_on("civetweb@1.15:+shared")
    depends_on("elfutils@0.176:")
    depends_on("json-c@0.15:")
    depends_on("libarchive compression=bz2lib,lzma,zlib,zstd")
    depends_on("libdeflate@1.15:")
    depends_on("libiberty+pic")
    depends_on("libisal")
    depends_on("libpng")
    depends_on("otf2@3:")
    depends_on("sqlite@3.35:")
    depends_on("utf8proc+shared")
    depends_on("xxhash@0.8:")
    depends_on("zlib-api")
    depends_on("mpi", when="+mpi")

    def cmake_args(self) -> "list[str]":
        return [self.define_from_variant("RANKSCOPE_MPI", "mpi")]
