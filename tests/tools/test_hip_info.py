import json
import re
import shutil
import unittest

from support import BUILD, HAS_REAL_GPU, HIP_INFO, HIP_RUN, SOURCE, ToolTest, run

HAS_HSAKMT = run("pkg-config", "--exists", "libhsakmt").returncode == 0


class Virtual(ToolTest):
    def test_text(self):
        text = self.output_of(HIP_RUN, "--arch=gfx90a", HIP_INFO)
        self.assertRegex(text, r"virtual gpu +yes")
        self.assertRegex(text, r"device 0\n  name .*\n  target +gfx90a")
        self.assertRegex(text, r"kfd version +1\.\d+" if HAS_HSAKMT else "built without libhsakmt")

    @unittest.skipUnless(HAS_HSAKMT, "this system has no libhsakmt")
    def test_hip_and_the_driver_agree(self):
        report = self.json_of(HIP_RUN, "--gpus=2", HIP_INFO)
        nodes = [node for node in report["driver"]["nodes"] if node["kind"] == "GPU"]
        self.assertEqual([device["peers"] for device in report["devices"]], [[1], [0]])
        self.assertEqual(len(nodes), 2)
        for device, node in zip(report["devices"], nodes):
            self.assertEqual(device["target"].split(":")[0], node["target"])
            self.assertEqual(device["memory_bytes"], node["vram_bytes"])
            self.assertEqual(device["multiprocessors"] * 4, node["simds"])
            self.assertEqual(device["large_bar"], node["large_bar"])

    @unittest.skipUnless(shutil.which("rocminfo"), "rocminfo is not installed")
    def test_rocminfo_agrees(self):
        device = self.json_of(HIP_RUN, "--gpus=1", HIP_INFO)["devices"][0]
        text = self.output_of(HIP_RUN, "--gpus=1", "rocminfo")
        for key, label in (("multiprocessors", "Compute Unit"), ("warp_size", "Wavefront Size"), ("uuid", "Uuid")):
            self.assertEqual(str(device[key]), re.findall(label + r": +([-\w]+)", text)[-1])

    def test_a_variable_that_hides_the_gpu_is_named(self):
        report = self.json_of(HIP_RUN, "--gpus=1", HIP_INFO, variables={"HIP_VISIBLE_DEVICES": "7"}, status=1)
        self.assertIn('HIP_VISIBLE_DEVICES="7"', report["no_gpu"])
        self.assertEqual(report["devices"], [])

    def test_each_variable_that_may_hide_the_gpu_is_named(self) -> None:
        for variables in {"CUDA_VISIBLE_DEVICES": ""}, {"HIP_VISIBLE_DEVICES": "0", "ROCR_VISIBLE_DEVICES": "7"}:
            report = self.json_of(HIP_RUN, "--gpus=1", HIP_INFO, variables=variables, status=1)
            for name, value in variables.items():
                self.assertIn(f'{name}="{value}"', report["no_gpu"])

    def test_every_documented_variable_is_shown(self) -> None:
        table = [line for line in (SOURCE / "docs/environment.md").read_text().splitlines() if line.startswith("|")]
        names = re.findall(r"`([A-Z]+_[A-Z_]+)`", "\n".join(table))
        variables = {name: "0" if "VISIBLE" in name else "" for name in names}
        found = self.json_of(HIP_RUN, "--gpus=1", HIP_INFO, variables=variables)["environment"]
        self.assertEqual({f"{name}={value}" for name, value in variables.items()} - set(found), set())

    def test_partitions_have_their_own_pci_addresses(self) -> None:
        result = run(BUILD / "tests/launch", "--target", "gfx942", "--profile", "dpx", "--", HIP_INFO, "--json")
        if result.returncode == 77:
            self.skipTest(result.stderr)
        self.assertEqual([each["pci_address"][-2:] for each in json.loads(result.stdout)["devices"]], [".0", ".1"])

    def test_users_text_stays_text(self):
        value = 'a"b\\c\n\x1b[2J\u00e9'
        variables = {"HSA_NOTE": value, "HSA_BYTES": "\udcff\udcc3", "SECRET": "hidden"}
        found = self.json_of(HIP_RUN, "--gpus=1", HIP_INFO, variables=variables)["environment"]
        self.assertIn(f"HSA_NOTE={value}", found)
        self.assertIn("HSA_BYTES=\ufffd\ufffd", found)
        text = self.output_of(HIP_RUN, "--gpus=1", HIP_INFO, variables=variables)
        self.assertNotIn("\x1b", text)
        self.assertNotIn("hidden", text)

    def test_self_test_passes_on_two_strict_gpus(self):
        results = self.json_of(HIP_RUN, "--gpus=2", "--strict", HIP_INFO, "--self-test", "--rounds=4")["self_test"]
        self.assertGreaterEqual(len(results), 13)
        self.assertEqual({(check["result"], check["rounds"]) for check in results.values()}, {("passed", 8)})

    def test_self_test_fails_when_no_kernel_runs(self):
        result = run(HIP_RUN, "--gpus=2", "--no-execute", HIP_INFO, "--self-test", "--rounds=1", "--json")
        report = json.loads(result.stdout)
        self.assertEqual(result.returncode, 1)
        self.assertEqual({check["result"] for check in report["self_test"].values()}, {"failed"})
        self.assertEqual(report["again_in_conservative_mode"].keys(), report["self_test"].keys())
        self.assertIn("16 of 16 words are wrong", report["self_test"]["kernel_after_kernel"]["detail"])


class NoGpu(ToolTest):
    @unittest.skipIf(HAS_REAL_GPU, "this machine has an AMD GPU")
    def test_says_why_and_names_hip_run(self):
        for flags in ([], ["--self-test"]):
            result = run(HIP_INFO, "--json", *flags)
            self.assertEqual(result.returncode, 1)
            self.assertIn("/dev/kfd: No such file or directory", json.loads(result.stdout)["no_gpu"])
            self.assertIn("hip-run --gpu virtual", result.stderr)

    def test_bad_arguments(self):
        self.assert_refused([HIP_INFO, "--jason"], 2, 'cannot understand "--jason"')
        self.assert_refused([HIP_INFO, "0"], 2, 'cannot understand "0"')
        self.assert_refused([HIP_INFO, "--rounds=2"], 2, "goes with --self-test")
        self.assert_refused([HIP_INFO, "--self-test", "--rounds=0"], 2, "expected a number from 1")


if __name__ == "__main__":
    unittest.main()
