import os
import shutil
import tempfile
import unittest
from pathlib import Path

from support import BUILD, SOURCE, ToolTest, run

LINT = [SOURCE / "tools/lint", "--build", BUILD]


class Scripts(ToolTest):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def write(self, name, text):
        path = self.folder / name
        path.write_text(text)
        path.chmod(0o755)
        return path

    def run_deps(self, installed, *flags, apt=True, available=()):
        """Runs tools/deps where apt, dpkg and sudo are scripts, and gives its result and apt's arguments."""
        for name in ("env", "grep", "id"):
            if not (self.folder / name).exists():
                os.symlink(shutil.which(name), self.folder / name)
        log = self.write("log", "")
        if apt:
            self.write("apt-get", f'#!/bin/sh\necho "$*" >>"{log}"\n')
            self.write("apt-cache", "#!/bin/sh\n" + "".join(f"echo {name}\n" for name in available))
            self.write("sudo", '#!/bin/sh\nexec "$@"\n')
            self.write("dpkg-query", "#!/bin/sh\n" + "".join(f"echo 'installed {name}'\n" for name in installed))
        variables = {"PATH": str(self.folder), "XDG_CACHE_HOME": str(self.folder)}
        return run(SOURCE / "tools/deps", *flags, variables=variables), log.read_text()

    def test_deps_installs_only_what_is_missing(self):
        packages = self.output_of(SOURCE / "tools/deps", "--list").split()
        result, apt_log = self.run_deps(packages)
        self.assertEqual((result.returncode, apt_log), (0, ""))
        self.assertIn("skipped ruff: micromamba is not on PATH", result.stderr)

        _, apt_log = self.run_deps([name for name in packages if name != "meson"])
        self.assertRegex(apt_log, r"update\n.* install --no-install-recommends meson\n$")

    def test_deps_follows_the_names_of_sid(self):
        sid = ["rocm-device-libs-21", "libmsgpack-c-dev"]
        wanted = self.run_deps([], "--build", available=sid)[1].split("--no-install-recommends")[1].split()
        self.assertLessEqual({*sid, "clang-21", "lld-21"}, {*wanted})
        self.assertFalse({"clang-19", "rocm-device-libs", "libhsakmt-dev", "libmsgpack-dev"} & {*wanted})
        self.assertEqual(self.run_deps(wanted, "--build", available=sid)[1], "")

    def test_deps_can_demand_the_optional_packages(self):
        result, _ = self.run_deps([], "--all")
        self.assertEqual(result.returncode, 1)
        self.assertIn("cannot install ruff", result.stderr)

    def test_deps_lists_packages_on_other_systems(self):
        result, _ = self.run_deps([], "--build", apt=False)
        self.assertRegex(result.stderr, "not Debian or Ubuntu.* meson ")

    def test_lint_finds_a_fault_of_each_kind(self):
        shutil.copy(SOURCE / ".clang-tidy", self.folder)
        files = [
            self.write("a.c", "int same(int a)  {  return a == a; }\n"),
            self.write("b", "#!/bin/sh\nrm $1\n"),
            self.write("c.py", "def untyped(x):\n    return x\n"),
        ]
        output = self.output_of(*LINT, *files, status=1)
        for finding in ("clang-format-violations", "misc-redundant-expression", "SC2086", "no-untyped-def"):
            self.assertIn(finding, output)

    def test_bad_arguments(self):
        self.assert_refused([SOURCE / "tools/deps", "--every"], 2, 'cannot understand "--every"')
        self.assert_refused([SOURCE / "tools/check", "unit"], 2, 'cannot understand "unit"')
        self.assert_refused([*LINT, "no-such-file.c"], 2, "there is no")
        self.assert_refused([BUILD / "tests/launch", "true"], 99, "expected -- and a command")
        self.assert_refused([BUILD / "tests/launch", "--stock", "4", "--", "true"], 99, "must be 5, 6 or 7")


if __name__ == "__main__":
    unittest.main()
