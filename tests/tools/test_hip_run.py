import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import BUILD, HAS_REAL_GPU, HIP_BENCH, HIP_INFO, HIP_RUN, SOURCE, ToolTest, run

VIRTUAL = [HIP_RUN, "--gpu", "virtual"]
PRINT_MAPS = "import ctypes; ctypes.CDLL('libamdhip64.so.6'); print(open('/proc/self/maps').read())"


def copy_build(folder):
    for pattern in ("tools/hip-run/hip-run", "tools/common/*.h", "tools/*/*.so", "src/api/lib*.so*"):
        for file in filter(Path.is_file, BUILD.glob(pattern)):
            copy = folder / file.relative_to(BUILD)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)


class HipRun(ToolTest):
    def environment_with(self, *flags, **options):
        lines = self.output_of(HIP_RUN, *flags, "--", "env", "-0", **options).split("\0")
        return dict(line.split("=", 1) for line in lines if line)

    def test_exit_status_is_the_commands(self):
        for status in (0, 1, 42, 255):
            self.output_of(*VIRTUAL, "--", "sh", "-c", f"exit {status}", status=status)

    def test_death_by_signal_is_the_commands(self):
        self.output_of(*VIRTUAL, "sh", "-c", "kill -USR1 $$", status=-signal.SIGUSR1)

    def test_signals_reach_the_command(self):
        script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.05; done"
        with subprocess.Popen([*VIRTUAL, "sh", "-c", script], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            process.terminate()
        self.assertEqual(process.returncode, 9)

    def test_arguments_and_input_arrive_unchanged(self):
        words = ["--gpu", "a b", "", "$HOME", "--", "--help"]
        echo = "import json, sys; print(json.dumps([sys.argv[1:], input()]))"
        output = self.output_of(*VIRTUAL, sys.executable, "-c", echo, *words, input="typed\n")
        self.assertEqual(json.loads(output), [words, "typed"])

    def test_flags_set_the_virtual_gpu(self):
        with tempfile.TemporaryDirectory() as folder:
            flags = ["--arch=gfx1030", "--gpus", " 2 ", "--seed", "0x10", "--strict", "--no-execute", "--log", "a log"]
            flags += ["--memory", "8 GiB"]
            found = self.environment_with(*flags, cwd=folder)
            wanted = {"VGPU_ARCH": "gfx1030", "VGPU_GPUS": "2", "VGPU_SEED": "16", "VGPU_STRICT": "1"}
            wanted |= {"VGPU_VRAM": "8 GiB", "VGPU_EXECUTE": "0", "VGPU_LOG": os.path.realpath(folder) + "/a log"}
        self.assertEqual({name: found[name] for name in wanted}, wanted)
        self.assertIn("libhip-vgpu.so", found["LD_PRELOAD"])

    def test_gpus_may_be_listed_by_their_targets(self):
        names = self.output_of(
            HIP_RUN, "--gpus=gfx1030,gfx90a", "sh", "-c", "cat /sys/class/kfd/kfd/topology/nodes/[12]/name"
        )
        self.assertEqual(names.split(), ["gfx1030", "gfx90a"])

    def test_the_log_starts_empty(self):
        with tempfile.NamedTemporaryFile("w+") as log:
            print("an earlier run", file=log, flush=True)
            self.output_of(HIP_RUN, "--log", log.name, "true")
            self.assertEqual(Path(log.name).read_text(), "")

    def test_a_forgotten_file_name_does_not_cost_the_program(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            program, script = Path(shutil.copy("/bin/true", folder)), Path(folder, "train.py")
            script.write_text("#!/usr/bin/python3\n")
            script.chmod(0o755)
            for file in program, script:
                before = file.read_bytes()
                self.assert_refused([HIP_RUN, "--log", file], 125, "no command")
                for flags in ["--trace"], ["--log"], ["--counters", "--json"], ["--check", "--write-suppressions"]:
                    self.assert_refused([*VIRTUAL, *flags, file, "data"], 125, "is a program")
                self.assertEqual(file.read_bytes(), before)

    def test_no_output_overwrites_the_rules_or_another_output(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            rules = Path(folder, "rules")
            for flag in "--trace", "--log":
                rules.write_text("kind: leak")
                self.assert_refused(
                    [HIP_RUN, "--check", flag, rules, "--suppressions", rules, "true"], 125, "same file"
                )
                self.assertEqual(rules.read_text(), "kind: leak")
                self.assert_refused([HIP_RUN, "--check", flag, rules, "--json", rules, "true"], 125, "same file")

    def test_choices_allow_spaces_and_capitals(self):
        found = self.environment_with("--gpu", " Virtual ", "--runtime=SYSTEM", variables={"LD_LIBRARY_PATH": "/x"})
        self.assertEqual(found["LD_LIBRARY_PATH"], "/x")

    def test_the_users_search_path_is_kept(self):
        for before, pattern in (("/x:/y", "[^:]+:/x:/y"), ("", "[^:]+")):
            found = self.environment_with("--gpu=virtual", variables={"LD_LIBRARY_PATH": before})
            self.assertRegex(found["LD_LIBRARY_PATH"], f"^{pattern}$")

    def test_nesting_preloads_once(self):
        found = self.environment_with("--gpu=virtual", HIP_RUN)
        self.assertEqual(found["LD_PRELOAD"].count("libhip-vgpu.so"), 1)
        self.assert_refused([*VIRTUAL, HIP_RUN, "--gpu=real", "true"], 125, "runs on the virtual GPU")

    def test_the_command_loads_libhip(self):
        self.assertIn("libhip-core.so", self.output_of(*VIRTUAL, sys.executable, "-c", PRINT_MAPS))

    def test_folders_that_the_loader_cannot_spell(self):
        with tempfile.TemporaryDirectory(suffix=" a:b;$LIB") as folder:
            copy_build(folder)
            maps = self.output_of(f"{folder}/tools/hip-run/hip-run", "--gpu=virtual", sys.executable, "-c", PRINT_MAPS)
            self.assertIn(f"{folder}/tools/vgpu/libhip-vgpu.so", maps)
            self.assertIn(f"{folder}/src/api/libhip-core.so", maps)

    def test_the_toolchain_of_an_installation(self):
        with tempfile.TemporaryDirectory() as folder:
            copy_build(folder)
            root = Path(folder).resolve() / "tools/hip-run/rocm"
            command = [root.parent / "hip-run", "--gpu=virtual", "--toolchain", "hipcc"]
            self.assert_refused(command, 125, "only an installation has")
            (root / "bin").mkdir(parents=True)
            (root / "bin/hipcc").write_text('#!/bin/sh\necho "$ROCM_PATH $HIP_PATH ${CMAKE_PREFIX_PATH%%:*}"')
            (root / "bin/hipcc").chmod(0o755)
            self.assertEqual(self.output_of(*command).split(), [str(root)] * 3)

    def test_a_missing_part_is_named(self):
        with tempfile.TemporaryDirectory() as folder:
            alone = shutil.copy(HIP_RUN, folder)
            self.assert_refused([alone, "--gpu=virtual", "true"], 125, ".so) is missing")

    @unittest.skipIf(HAS_REAL_GPU, "this machine has an AMD GPU")
    def test_with_no_gpu(self):
        self.assertIn("using the virtual GPU, as there is no AMD GPU: /dev/kfd", run(HIP_RUN, "true").stderr)
        self.assertEqual(run(*VIRTUAL, "true").stderr, "")
        self.assert_refused([HIP_RUN, "--gpu", "real", "echo", "ran"], 125, "no AMD GPU: /dev/kfd")

    def test_commands_that_cannot_run(self):
        self.assert_refused([*VIRTUAL, "no-such\ncommand"], 127, 'cannot run "no-such?command"')
        self.assert_refused([*VIRTUAL, SOURCE / "LICENSE"], 126, "Permission denied")

    def test_bad_arguments(self):
        self.assert_refused([HIP_RUN], 125, "no command")
        self.assert_refused([HIP_RUN, "--seed"], 125, "--seed needs a value")
        for flags, message in (
            (["--colour"], 'cannot understand "--colour"'),
            (["--strict=1"], 'cannot understand "--strict=1"'),
            (["--gpu", "virtually"], "expected one of auto, real, virtual"),
            (["--runtime", ""], "expected one of libhip, system"),
            (["--gpus", "0"], "from 1 to 8"),
            (["--gpus", "9"], "from 1 to 8"),
            (["--gpus", "2x"], '--gpus "2x"'),
            (["--seed", "-1"], '--seed "-1"'),
            (["--seed", "18446744073709551616"], "expected a number"),
            (["--arch", " \r"], "--arch needs a value"),
            (["--arch", "gfx999"], "one of gfx90a, "),
            (["--profile", "tiny-bar"], "small-bar"),
            (["--memory", "much"], "--memory"),
            (["--log", "/no/such/folder/log"], "No such file or directory"),
            (["--gpu", "real", "--arch", "gfx90a"], "--arch needs the virtual GPU"),
            (["--check", "--gpu", "real"], "--check needs the virtual GPU"),
        ):
            self.assert_refused([HIP_RUN, *flags, "--", "echo", "ran"], 125, message)


class EveryTool(ToolTest):
    def test_version(self):
        for tool in (HIP_RUN, HIP_INFO, HIP_BENCH):
            self.assertRegex(self.output_of(tool, "--version"), rf"^{tool.name} \(libhip\) \d+\.\d+\.\d+\n$")

    def test_help_and_manual_list_the_same_flags(self):
        for tool in (HIP_RUN, HIP_INFO, HIP_BENCH):
            manual = (SOURCE / "tools" / tool.parent.name / f"{tool.name}.1").read_text().replace("\\-", "-")
            flags = [set(re.findall(r"--[a-z][-a-z]*", text)) for text in (self.output_of(tool, "--help"), manual)]
            self.assertEqual(*flags)

    def test_output_that_cannot_be_written(self):
        with open("/dev/full", "w") as full:
            for tool in (HIP_RUN, HIP_INFO, HIP_BENCH):
                result = run(tool, "--help", stdout=full)
                self.assertNotEqual(result.returncode, 0)
                self.assertIn("No space left", result.stderr)


if __name__ == "__main__":
    unittest.main()
