#!/usr/bin/env python3
"""Two virtual gfx90a, as Python and AMD's command-line tools see them."""

import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path


class Tools(unittest.TestCase):
    def output_of(self, tool: str, *arguments: str) -> str:
        if not shutil.which(tool):
            self.skipTest(f"{tool} is not installed")
        return subprocess.run([tool, *arguments], check=True, capture_output=True, text=True, timeout=20).stdout

    def test_python_walks_the_files(self) -> None:
        devices = sorted(path.resolve() for path in Path("/sys/class/drm").glob("renderD17[67]/device"))
        self.assertEqual([device.name for device in devices], ["0000:10:00.0", "0000:11:00.0"])
        self.assertEqual((devices[0] / "vendor").read_text(), "0x1002\n")
        walked = {folder: names for folder, _, names in os.walk("/sys/class/kfd/kfd/topology/nodes")}
        self.assertIn("gpu_id", walked["/sys/class/kfd/kfd/topology/nodes/2"])

    def test_rocm_smi_shows_memory(self) -> None:
        cards = json.loads(self.output_of("rocm-smi", "--showmeminfo", "vram", "--json"))
        self.assertEqual([int(card["VRAM Total Memory (B)"]) for card in cards.values()], [64 << 30] * 2)

    def test_the_enumerator_names_the_targets(self) -> None:
        self.assertEqual(self.output_of("rocm_agent_enumerator").split().count("gfx90a"), 2)


if __name__ == "__main__":
    unittest.main()
