"""Builds libhip's core from a changed copy of src/, with the commands of a finished build and no optimization."""

import json
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import Executor
from pathlib import Path

CORE = "src/api/libhip-core.so"
QUICKLY = ["-O0", "-g0", "-fno-lto", "-w"]


def output_of(command: list[str], folder: Path) -> str:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(result.stdout + result.stderr)
    return result.stdout


class Builder:
    """It compiles everything once. A mutant then takes only the objects that depend on its file, and a link."""

    def __init__(self, root: Path, build: Path, folder: Path, pool: Executor) -> None:
        self.root, self.build, self.folder, self.pool = root, build, folder, pool
        shutil.copytree(root / "src", folder / "src")
        entries = json.loads((build / "compile_commands.json").read_text())
        self.commands = {
            entry["output"]: shlex.split(entry["command"]) for entry in entries if entry["output"].startswith(CORE)
        }
        self.link_command = shlex.split(output_of(["ninja", "-t", "commands", "-s", CORE], build))
        self.objects = self.compile(list(self.commands), "unbroken")
        self.inputs = {name: path.with_suffix(".d").read_text().split() for name, path in self.objects.items()}
        self.unbroken = self.link({}, "unbroken")

    def in_copy(self, word: str) -> str:
        """An argument that names something in src/ is turned to the copy."""
        flag = "-I" if word.startswith("-I") else ""
        path = (self.build / word.removeprefix(flag)).resolve()
        return flag + str(self.folder / path.relative_to(self.root)) if path.is_relative_to(self.root / "src") else word

    def compile(self, names: list[str], variant: str) -> dict[str, Path]:
        (self.folder / variant).mkdir(exist_ok=True)
        objects = {name: self.folder / variant / Path(name).name for name in names}

        def compile_one(name: str) -> None:
            outputs = {name: str(objects[name]), name + ".d": str(objects[name].with_suffix(".d"))}
            words = [outputs.get(word) or self.in_copy(word) for word in self.commands[name]]
            # A compiler's cache would write the lists of inputs with other paths.
            output_of([word for word in words if word != "ccache"] + QUICKLY, self.build)

        list(self.pool.map(compile_one, names))
        return objects

    def link(self, changed: dict[str, Path], variant: str) -> Path:
        core = self.folder / variant / Path(CORE).name
        files = self.objects | changed | {CORE: core}
        output_of([str(files.get(word, word)) for word in self.link_command] + QUICKLY, self.build)
        return core

    def mutant(self, file: str, text: str) -> Path:
        """The core with that text in place of the file's. It is good until the next call."""
        path = self.folder / file
        original = path.read_text()
        names = [name for name, inputs in self.inputs.items() if str(path) in inputs]
        if not names:
            sys.exit(f"{file} is no part of {CORE}")
        path.write_text(text)
        changed = self.compile(names, "mutant")
        path.write_text(original)
        return self.link(changed, "mutant")
