"""What the tests of the tools share. Meson names the build folder in LIBHIP_BUILD."""

import json
import os
import subprocess
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["LIBHIP_BUILD"])
HIP_RUN = BUILD / "tools/hip-run/hip-run"
HIP_INFO = BUILD / "tools/hip-info/hip-info"
HIP_BENCH = BUILD / "tools/hip-bench/hip-bench"
HAS_REAL_GPU = os.path.exists("/dev/kfd")


def run(*command, variables=None, **options):
    environment = {**os.environ, **(variables or {})}
    options.setdefault("stdout", subprocess.PIPE)
    return subprocess.run(command, env=environment, stderr=subprocess.PIPE, text=True, errors="replace", **options)


class ToolTest(unittest.TestCase):
    def output_of(self, *command, status=0, **options):
        result = run(*command, **options)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout

    def json_of(self, *command, **options):
        return json.loads(self.output_of(*command, "--json", **options))

    def assert_refused(self, command, status, message, **options):
        with self.subTest(command=command):
            result = run(*command, **options)
            self.assertEqual(result.returncode, status, result.stderr)
            self.assertIn(message, result.stderr)
            self.assertEqual(result.stdout, "")
