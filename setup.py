"""Puts the C library, the program and the recorder into the wheel.

They are built with CMake in build/, or taken from the install that RANKSCOPE_PREFIX names.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.install import install

try:
    from setuptools.command.bdist_wheel import bdist_wheel
except ImportError:  # Before setuptools 70.1.
    from wheel.bdist_wheel import bdist_wheel


def build_into(prefix: str) -> None:
    jobs = str(min(len(os.sched_getaffinity(0)), 16))
    for arguments in (
        ["-S", ".", "-B", "build"],
        ["--build", "build", "--parallel", jobs],
        ["--install", "build", "--strip", "--prefix", prefix],
    ):
        subprocess.run(["cmake", *arguments], check=True)


class InstallNative(install):
    def run(self) -> None:
        super().run()
        with tempfile.TemporaryDirectory() as staged:
            prefix = Path(os.environ.get("RANKSCOPE_PREFIX", staged))
            if prefix == Path(staged):
                build_into(staged)
            library = next(prefix.glob("lib*/**/librankscope.so"))
            shutil.copy(library, Path(self.install_lib, "rankscope"))
            for licenses in prefix.glob("share/doc/rankscope/licenses"):
                shutil.copytree(licenses, Path(self.install_lib, "rankscope", "licenses"))
            # Both keep their places in the prefix, so the program finds its recorder.
            for file in [prefix / "bin/rankscope", *library.parent.glob("rankscope/*.so")]:
                target = self.install_data / file.relative_to(prefix)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, target)


class NativeDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class AnyPythonWheel(bdist_wheel):
    """The library is loaded with ctypes, so one wheel serves every Python 3."""

    def get_tag(self) -> "tuple[str, str, str]":
        return "py3", "none", super().get_tag()[2]


setup(
    distclass=NativeDistribution,
    cmdclass={"install": InstallNative, "bdist_wheel": AnyPythonWheel},
)
