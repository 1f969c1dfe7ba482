"""Makes ROCm installations of each style, and runs the probe in them."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
import unittest
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(os.environ["LIBHIP_BUILD"]).resolve()
HIP_RUN = BUILD / "tools/hip-run/hip-run"
DROPINS = BUILD / "src/api"
PROBE = BUILD / "tests/tools/takeover/probe"
ROCR = "libhsa-runtime64.so.1"
OLD_STYLE, NEW_STYLE = "-Wl,--disable-new-dtags", "-Wl,--enable-new-dtags"

Word = str | Path

# Version 1 tells that the probe was left on this stand-in for AMD's runtime.
RUNTIME = "int hipRuntimeGetVersion(int *version) { *version = 1; return 0; } int hipMalloc(void) { return 999; }"


def system_library(name: str) -> Path:
    return Path(subprocess.check_output(["cc", "-print-file-name=" + name], text=True).strip()).resolve()


def compile_c(output: Path, source: str, *flags: Word) -> Path:
    output.parent.mkdir(parents=True, exist_ok=True)
    command = ["cc", "-fPIC", "-o", output, "-x", "c", "-", "-x", "none", "-Wl,--no-as-needed", *flags]
    subprocess.run(command, input=source, text=True, check=True)
    return output


def library(output: Path, source: str, *flags: Word, soname: str | None = None) -> Path:
    return compile_c(output, source, "-shared", f"-Wl,-soname,{soname or output.name}", *flags)


def copy_rocr(folder: Path, name: str = ROCR) -> Path:
    """A copy of the system's ROCr, whose soname is `name`. That must be as long as the true one."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(system_library(ROCR).read_bytes().replace(ROCR.encode(), name.encode()))
    return folder / name


def runtime(output: Path, newest: str, *flags: Word, soname: str | None = None) -> Path:
    """A stand-in for AMD's libamdhip64, whose newest symbol version is hip_`newest`."""
    output.parent.mkdir(parents=True, exist_ok=True)
    script = output.with_name("versions")
    script.write_text(f"hip_4.2 {{ global: hip*; local: *; }}; hip_{newest} {{ }} hip_4.2;")
    return library(output, RUNTIME, f"-Wl,--version-script={script}", *flags, soname=soname)


def linked_probe(output: Path, hip: Path, *flags: Word) -> Path:
    subprocess.run(["cc", "-o", output, BUILD / "tests/tools/takeover/libprobe.a", hip, "-ldl", *flags], check=True)
    return output


@dataclass
class Seen:
    status: int
    messages: str
    lines: dict[str, list[str]]

    def mapped(self, stem: str) -> list[Path]:
        return [Path(path) for path in self.lines["mapped"] if Path(path).name.startswith(stem)]


def run(*words: Word, **variables: Word) -> Seen:
    """Runs `hip-run WORDS` on the virtual GPU, as from a shell that knows of no ROCm."""
    unwanted = ("LD_LIBRARY_PATH", "ROCM_PATH", "HIP_PATH", "VGPU_ARCH")
    environment = {name: value for name, value in os.environ.items() if name not in unwanted}
    environment |= {name: str(value) for name, value in variables.items()}
    command = [HIP_RUN, "--gpu=virtual", *words]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    lines = defaultdict(list)
    for line in result.stdout.splitlines():
        key, _, value = line.partition(" ")
        lines[key].append(value)
    return Seen(result.returncode, result.stderr, lines)


class InstallTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.folder)
        self.lib = self.folder / "rocm/lib"

    def install(self, name: str = "libamdhip64.so.6", newest: str = "6.2", style: str = NEW_STYLE) -> Path:
        self.rocr = copy_rocr(self.lib)
        return runtime(self.lib / name, newest, self.rocr, style, "-Wl,-rpath,$ORIGIN")

    def assert_on_libhip(self, seen: Seen, dropin: str, rocr: Path) -> None:
        """The process has that drop-in and that ROCr, no other of either, and the right result from the GPU."""
        self.assertEqual((seen.status, seen.messages), (0, ""))
        self.assertEqual(seen.lines["runtime"], [str(DROPINS / dropin)])
        self.assertEqual(seen.mapped("libamdhip64"), [(DROPINS / dropin).resolve()])
        self.assertEqual(seen.mapped("libhsa-runtime64"), [rocr.resolve()])
        self.assertEqual(seen.lines["word"], ["5a5a5a5a"])

    def assert_taken_over(self, *words: Word, dropin: str = "libamdhip64.so.6", **variables: Word) -> None:
        """Left alone, the command finds the stand-in. Under hip-run it has libhip and the stand-in's ROCr."""
        control = run("--runtime=system", *words, **variables)
        self.assertEqual(control.lines["version"], ["1"], control.messages)
        self.assertEqual(control.mapped("libhsa-runtime64"), [self.rocr])
        self.assert_on_libhip(run(*words, "gpu", **variables), dropin, self.rocr)
