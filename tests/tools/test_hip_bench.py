import json
import platform
import unittest

from support import BUILD, HAS_REAL_GPU, HIP_BENCH, HIP_RUN, SOURCE, ToolTest, run

KNOWN_MODULE = BUILD / "tests/tools/libknown-costs.so"
KNOWN = [HIP_BENCH, "--rounds=1", f"--module=known={KNOWN_MODULE}"]
LAUNCH_ROWS = ["chevron-shared", "chevron-many"]
LAUNCH_ROWS += ["launch", "launch-null", "launch-per-thread", "module-launch", "module-launch-packed"]
needs_stepping = unittest.skipUnless(platform.machine() == "x86_64", "counts are taken on x86-64 only")


def results_of(report, subject):
    return {name: row["results"][subject] for name, row in report["rows"].items()}


class Driver(ToolTest):
    """The measuring itself, on work whose cost is known."""

    @needs_stepping
    def test_counts_are_exact(self):
        results = results_of(self.json_of(*KNOWN, "get-device", "malloc-free", "device-sync"), "known")
        counts = [results["get-device"][name] for name in ("instructions", "atomics", "system_calls", "mallocs")]
        self.assertEqual(counts, [109, 2, 1, 0])
        self.assertEqual(results["malloc-free"]["mallocs"], 2)
        self.assertEqual(results["device-sync"]["outcome"], "measured")

    @needs_stepping
    def test_instructions_by_function(self):
        self.assertRegex(run(*KNOWN, "--functions", "malloc-free").stderr, r"\d +two_mallocs +\(libknown-costs.so\)")

    def test_rows_that_go_wrong_are_shown_so(self):
        rows = ["launch", "graph-launch", "memset", "event-record", "idle-sync", "idle-cpu"]
        results = results_of(self.json_of(*KNOWN, "--no-counts", *rows, status=1), "known")
        self.assertEqual(results["launch"], {"outcome": "failed", "problem": "the work did not run"})
        self.assertEqual(results["graph-launch"]["outcome"], "not supported")
        self.assertEqual(results["memset"], {"outcome": "failed", "problem": "killed: Killed"})
        self.assertEqual(results["event-record"], {"outcome": "failed", "problem": "ended early"})
        self.assertEqual(results["idle-sync"], {"outcome": "absent"})
        self.assertEqual(results["idle-cpu"]["value"], 7.25)

    def test_table(self):
        text = self.output_of(*KNOWN, f"--module=again={KNOWN_MODULE}", "IDLE-C*", "idle-cpu", "graph-launch")
        self.assertEqual(text.count("CPU of an idle process"), 1)
        self.assertRegex(text, r"again/known\n  CPU of an idle process \(%\) +7\.2 +7\.2 +1\.00\n")
        self.assertRegex(text, r"graph of 100 kernels +not supported +not supported\n")

    def test_bad_arguments(self):
        for flags, message in (
            (["lunch"], 'there is no row "lunch"'),
            (["--rounds=0"], "from 1 to 99"),
            (["--module", "known"], "expected NAME=FILE"),
            (["--module", "a=/no/such/file"], "No such file"),
            (["--module", f"a={SOURCE / 'LICENSE'}"], "invalid ELF header"),
            ([f"--module=a={KNOWN_MODULE}"] * 2, 'two modules are named "a"'),
            (["--stock", "/no/such/file"], "No such file"),
            (["--stock", SOURCE / "LICENSE"], "cannot use AMD's runtime"),
            (["--functions", "--no-counts"], "cannot go with"),
            (["--report", "--json"], "cannot go with"),
            (["--bus"], "only the virtual GPU counts the bus"),
        ):
            self.assert_refused([HIP_BENCH, *flags], 2, message)

    @unittest.skipIf(HAS_REAL_GPU, "this machine has an AMD GPU")
    def test_no_gpu(self):
        self.assert_refused([HIP_BENCH, "--libhip-only"], 2, '"hip-run hip-bench" uses the virtual one')


class Guards(ToolTest):
    def test_a_gpu_that_runs_nothing_is_noticed(self):
        self.assert_refused([HIP_RUN, "--no-execute", HIP_BENCH, "--libhip-only"], 2, "the GPU ran 0 of 1 kernels")

    def test_libhip_is_not_taken_for_stock(self):
        result = run(HIP_RUN, "--gpu=virtual", HIP_BENCH, "--stock", BUILD / "src/api/libamdhip64.so.6", "start-cpu")
        self.assertEqual(result.returncode, 1)
        self.assertIn("is libhip, not AMD's runtime", result.stderr)

    def test_bus_counts_of_raw_hsa(self):
        """hsa_module.c rings once for each packet, gives each both system fences, and ends a batch with one more."""
        flags = ["--bus", "--no-counts", "--rounds=1", f"--module=raw={BUILD}/tools/hip-bench/libhip-bench-hsa.so"]
        bus = results_of(self.json_of(HIP_RUN, "--gpu=virtual", HIP_BENCH, *flags, "launch"), "raw")["launch"]["bus"]
        for counter in ("doorbells", "aql_packets", "system_acquires", "system_releases"):
            self.assertEqual(bus[counter], round(513 / 512, 3), counter)
        self.assertEqual([bus["barriers"], bus["bar_reads"], bus["bar_writes"]], [0, 0, 0])

    def test_a_launch_crosses_the_bus_as_seldom_as_on_amds_runtime(self):
        """AMD's 6.3.3 and 7.2 write two lines of arguments for this kernel, read one byte back and ring once."""
        bench = [HIP_BENCH, "--bus", "--no-counts", "--rounds=1", "--libhip-only", "chevron-pointers"]
        report = self.json_of("env", "LIBHIP_KERNARG=device", HIP_RUN, "--gpu=virtual", *bench)
        bus = results_of(report, "libhip")["chevron-pointers"]["bus"]
        for counter, count in {"bar_writes": 2, "bar_reads": 1, "doorbells": 1, "system_releases": 0}.items():
            self.assertAlmostEqual(bus[counter], count, delta=0.02, msg=counter)

    def test_report(self):
        report = [HIP_BENCH, "--report", "--libhip-only", "--rounds=1", "chevron-struct"]
        text = self.output_of(HIP_RUN, "--gpu=virtual", *report)
        self.assertRegex(text, r"(?s)^# Report of libhip .*Linux.*self-test passed.*HIP +7\.16.*struct by value +\d")
        self.assertEqual(text.count("````\n"), 4)

        broken = run(HIP_RUN, "--gpu=virtual", "--no-execute", *report)
        self.assertIn("**The self-test failed**", broken.stdout)
        self.assertEqual(broken.returncode, 2)


class Counts(ToolTest):
    """What libhip's calls cost, in the counts that do not vary. Meson starts this class on a GPU."""

    def measure(self, *rows):
        return results_of(self.json_of(HIP_BENCH, "--libhip-only", "--rounds=1", *rows), "libhip")

    @needs_stepping
    def test_one_packet_and_no_malloc_or_system_call(self):
        copies = ["copy-to-device", "copy-pageable", "copy-to-host", "copy-on-device"]
        for row, result in self.measure(*LAUNCH_ROWS, "launch-null-1000", "memset", *copies).items():
            with self.subTest(row=row):
                # A marker closes each chunk of kernel arguments.
                self.assertAlmostEqual(result["packets"], 1, delta=0.02)
                self.assertEqual([result["mallocs"], result["system_calls"], result["dma_copies"]], [0, 0, 0])

    @needs_stepping
    def test_calls_with_nothing_to_do_send_nothing(self):
        rows = ["get-device", "properties", "idle-sync", "wait-finished", "device-sync", "device-sync-1000"]
        for row, result in self.measure(*rows, "pointer-attributes", "stream-create").items():
            with self.subTest(row=row):
                self.assertEqual([result["packets"], result["mallocs"], result["system_calls"]], [0, 0, 0])

    @needs_stepping
    def test_markers_come_only_where_somebody_needs_one(self):
        most_packets = {"launch-sync": 2, "event-record": 1, "record-wait": 3, "graph-launch": 101.2, "malloc-async": 0}
        for row, result in self.measure(*most_packets).items():
            with self.subTest(row=row):
                self.assertLessEqual(result["packets"], most_packets[row])

    @needs_stepping
    def test_large_copies_are_one_job_each(self):
        for row, result in self.measure("large-*").items():
            with self.subTest(row=row):
                expected = [2, 0] if row == "large-on-device" else [0, 1]
                self.assertEqual([result["packets"], result["dma_copies"]], expected)

    def test_waiting_and_idling_leave_the_cpu_alone(self):
        for row, result in self.measure("wait-cpu", "idle-cpu").items():
            with self.subTest(row=row):
                self.assertLess(result["value"], 20, "percent of a core")


class AgainstStock(ToolTest):
    """Meson starts this class with AMD's runtime in the search path."""

    @needs_stepping
    def test_side_by_side(self):
        report = json.loads(self.output_of(HIP_BENCH, "--rounds=1", "--json", "launch", "module-launch"))
        subjects = report["subjects"]
        self.assertEqual(list(subjects), ["libhip", "stock", "raw HSA"])
        self.assertEqual(len({subject["rocr"] for subject in subjects.values()}), 1)
        self.assertNotEqual(subjects["libhip"]["runtime"], subjects["stock"]["runtime"])
        for row in report["rows"].values():
            self.assertLess(row["results"]["libhip"]["instructions"] * 10, row["results"]["stock"]["instructions"])


if __name__ == "__main__":
    unittest.main()
