"""Builds libperfsift with CMake, and puts it into the package beside the module that calls it.

PERFSIFT_BUILD may name a build directory that has the library already.
"""
import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent
LIBRARY = "libperfsift.so.0"


def project_version() -> str:
    return str(re.findall(r"project\(perfsift VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0])


def build_library(folder: Path) -> Path:
    try:
        subprocess.run(["cmake", "-S", ROOT, "-B", folder, "-DBUILD_TESTING=OFF"], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        packages = re.findall(r"^[^#\s]+", (ROOT / "tools/packages/build.txt").read_text(), re.MULTILINE)
        raise SystemExit(f"{error}\nOn Debian, building perfsift needs: python3-dev {' '.join(packages)}") from None
    jobs = str(len(os.sched_getaffinity(0)))
    subprocess.run(["cmake", "--build", folder, "--target", "perfsift_shared", "--parallel", jobs], check=True)
    return folder


class BuildWithLibrary(build_ext):  # type: ignore[misc]
    def build_extension(self, extension: Extension) -> None:
        built = Path(os.environ.get("PERFSIFT_BUILD") or build_library(Path(self.build_temp, "library").resolve()))
        package = Path(self.get_ext_fullpath(extension.name)).parent
        package.mkdir(parents=True, exist_ok=True)
        extension.extra_objects = [str(shutil.copy(built / LIBRARY, package))]
        self.force = True
        super().build_extension(extension)


setup(
    version=project_version(),
    ext_modules=[Extension(
        "perfsift._native", sorted(map(str, Path("python/native").glob("*.c"))), include_dirs=["include"],
        py_limited_api=True,
        # The older kind of path comes before LD_LIBRARY_PATH, which may lead to another release of the library.
        extra_link_args=["-Wl,--disable-new-dtags,-rpath,$ORIGIN"])],
    cmdclass={"build_ext": BuildWithLibrary},
    options={"build": {"build_base": "build-python"}, "bdist_wheel": {"py_limited_api": "cp310"}},
)
