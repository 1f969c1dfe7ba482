"""install.py prefix|subproject|package HIP_RUN: programs built outside the checkout run on libhip."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "abi"))
from support import ROOT, output_of

PROJECT = ROOT / "tests/install/project"
ARCH = "--offload-arch=gfx90a"

# Nothing but what the build recorded in a program may lead it to the library.
os.environ.pop("LD_LIBRARY_PATH", None)


def check(hip_run, program, library_folder):
    """`--runtime system` gives the program a virtual GPU and leaves the choice of library to it."""
    lines = output_of(hip_run, "--gpu", "virtual", "--runtime", "system", "--", program).splitlines()
    libraries = [Path(line.removeprefix("library ")).resolve() for line in lines[:-1]]
    if libraries != [(library_folder / "libhip.so.1").resolve()] or lines[-1] != "result 42":
        sys.exit(f"{program} printed {lines}, and should have used libhip.so.1 in {library_folder}")
    print(f"{program.parent.name}/{program.name} runs on {libraries[0]}")


def copy_of_sources(folder):
    shutil.copytree(
        ROOT,
        folder,
        ignore=lambda at, names: [n for n in names if n == ".git" or Path(at, n, "meson-private").exists()],
    )
    return folder


def pkg_config(*query):
    return shlex.split(output_of("pkg-config", *query, "hip"))


def with_pkg_config(work):
    work.mkdir()
    output_of("cc", PROJECT / "host.c", "-o", work / "host", *pkg_config("--cflags", "--libs"))
    compiler = [*pkg_config("--variable=hipcxx"), *pkg_config("--variable=hipflags")]
    output_of(*compiler, ARCH, PROJECT / "kernel.hip", "-o", work / "kernel", *pkg_config("--libs"))
    return [work / "host", work / "kernel"]


def with_meson(work, project, *settings):
    output_of("meson", "setup", work, project, *settings)
    output_of("meson", "compile", "-C", work, "host", "kernel")
    return [work / "host", work / "kernel"]


def with_cmake(work, *settings):
    """No GPU is named, so the programs run only if the default is one that this machine has."""
    output_of("cmake", "-GNinja", "-S", PROJECT, "-B", work, *settings)
    output_of("cmake", "--build", work)
    return [work / "host", work / "kernel"]


def rebuilds_after_header(work, header):
    header.touch()
    if "kernel.o" not in output_of("ninja", "-C", work, "-n", "kernel"):
        sys.exit(f"a change of {header} does not rebuild the kernels")


def as_rocm(work, installed):
    """Projects that know nothing of libhip build under hip-run --toolchain, or in a shell that has read env.sh."""
    shell = ["sh", "-c", '. "$0" && exec "$@"', installed / "lib/libhip/rocm/env.sh"]
    run = [*shell, "hip-run", "--gpu", "virtual"]
    project = shutil.copytree(ROOT / "tests/install/rocm_project", work)
    with_toolchain = [installed / "bin/hip-run", "--gpu", "virtual", "--toolchain"]
    output_of(*with_toolchain, "--", "make", "-C", project)
    # Each program finds its libraries by its own run path.
    alone = [installed / "bin/hip-run", "--gpu", "virtual", "--runtime", "system"]
    for program in "relocatable", "without_hipcc", "runtime_compiled":
        if output_of(*alone, "--", project / program) != "result 42\n":
            sys.exit(f"{program} gave a wrong result")
    if "gfx90a" not in (project / "targets.txt").read_text():
        sys.exit("the bundler of the ROCm folder does not list the object's GPU")

    output_of(*shell, "cmake", "-S", project, "-B", work / "module")
    output_of(*shell, "cmake", "--build", work / "module")
    output_of(*run, "--", "ctest", "--test-dir", work / "module", "--no-tests=error")

    options = ["-DMORE_LANGUAGES=HIP", "-DCMAKE_HIP_ARCHITECTURES=native"]
    output_of(*shell, "cmake", "-GNinja", "-S", PROJECT, "-B", work / "language", *options)
    output_of(*shell, "cmake", "--build", work / "language", "--target", "kernel")
    check(installed / "bin/hip-run", work / "language/kernel", installed / "lib")

    output_of(*shell, "hipconfig", "--check")
    verbose_hipcc = ["env", "HIPCC_VERBOSE=1", "hipcc", "-###", project / "main.cpp"]
    command = output_of(*with_toolchain, "--arch", "gfx1030", "--", *verbose_hipcc)
    if "--offload-arch=gfx1030" not in command:
        sys.exit(f"hipcc does not build for the GPU that is there: {command}")


def prefix(work):
    installed = work / "prefix"
    sources = copy_of_sources(work / "sources")
    # This build is not optimized, to save time. package() installs an optimized one.
    options = [f"--prefix={installed}", "--libdir=lib", "-Dtests=disabled", "-Doptimization=0", "-Ddebug=false"]
    output_of("meson", "setup", sources / "build", sources, *options)
    output_of("meson", "install", "-C", sources / "build")
    shutil.rmtree(sources)
    if list(installed.glob("lib/libamdhip64*")):
        sys.exit("a drop-in was installed where it could shadow AMD's library")

    os.environ["PKG_CONFIG_PATH"] = str(installed / "lib/pkgconfig")
    programs = with_pkg_config(work / "pkg-config") + with_meson(work / "meson", PROJECT)
    wrapper = shlex.join([str(installed / "bin/hip-run"), "--gpu", "virtual", "--"])
    output_of("meson", "test", "-C", work / "meson", "--wrapper", wrapper)
    rebuilds_after_header(work / "meson", installed / "include/hip/hip_runtime.h")
    programs += with_cmake(work / "cmake", f"-DCMAKE_PREFIX_PATH={installed}")
    programs += with_cmake(
        work / "cmake-toolchain",
        f"--toolchain={installed}/lib/cmake/hip/hip-toolchain.cmake",
        f"-DCMAKE_CXX_COMPILER={pkg_config('--variable=hipcxx')[0]}",
        "-DMORE_LANGUAGES=HIP",
    )
    for program in [*programs, work / "cmake-toolchain/kernel_cxx"]:
        check(installed / "bin/hip-run", program, installed / "lib")
    as_rocm(work / "rocm", installed)


def subproject(work):
    repository = copy_of_sources(work / "repository")
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["init", "--initial-branch=main"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Sources"]):
        output_of(*git, *command)

    project = shutil.copytree(PROJECT, work / "project")
    (project / "subprojects").mkdir()
    wrap = f"[wrap-git]\nurl = {repository.as_uri()}\nrevision = main\n\n[provide]\ndependency_names = hip\n"
    (project / "subprojects/libhip.wrap").write_text(wrap)
    for program in with_meson(work / "build", project, "--force-fallback-for=hip"):
        check(sys.argv[2], program, work / "build/subprojects/libhip/src/api")


def package(work):
    deb = output_of(ROOT / "tools/make-deb", work).strip()
    root = work / "root"
    output_of("dpkg-deb", "--extract", deb, root)
    files = [f"/{path.relative_to(root)}" for path in root.rglob("*") if not path.is_dir()]
    owners = subprocess.run(["dpkg-query", "--search", *files], capture_output=True, text=True, check=False).stdout
    clashes = [line for line in owners.splitlines() if not line.startswith("libhip:")]
    if clashes or "amdhip64" in output_of("dpkg-deb", "--field", deb, "Depends"):
        sys.exit(f"the package needs AMD's library, or shares files with others: {clashes}")

    # Unpacked away from its place, the package is found through flags instead of its hip.pc.
    installed = root / "usr/lib/libhip"
    flags = [f"-I{installed}/include", f"-L{installed}/lib", f"-Wl,-rpath,{installed}/lib", "-lhip"]
    output_of("cc", PROJECT / "host.c", "-o", work / "host", *flags)
    check(root / "usr/bin/hip-run", work / "host", installed / "lib")


with tempfile.TemporaryDirectory() as folder:
    {"prefix": prefix, "subproject": subproject, "package": package}[sys.argv[1]](Path(folder))
