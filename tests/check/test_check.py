"""Usage: test_check.py PLANTED LAUNCHER... Each planted bug must be found and described, and its twin must pass."""

import fnmatch
import re
import subprocess
import sys
import unittest
from pathlib import Path

PLANTED, *LAUNCHER = sys.argv[1:]
SOURCE = (Path(__file__).parent / "planted.hip").read_text().splitlines()


def at(mark):
    (number,) = (index + 1 for index, line in enumerate(SOURCE) if line.endswith("// " + mark))
    return f"planted.hip:{number}\n"


OUTSIDE, FREED = "error: out-of-bounds access: ", "error: use after free: "
UNWRITTEN, STREAMS = "error: uninitialized memory: *comes from the ", "error: race between streams: "
SHARED_RACE, SHARED_RANGE = "error: race in shared memory: ", "error: out-of-bounds access to shared memory: "

# Patterns that the report must hold. Threads, offsets and sizes follow from the source.
ERRORS = {
    "one_byte_past": [
        OUTSIDE + "write of 1 byte",
        "kernel void fill<char>(char*, int, char)",
        "block (1,0,0), thread (37,0,0), at *" + at("fill"),
        "is 0 bytes past the end of a device allocation of 101 bytes",
        "made by hipMalloc at *" + at("fresh"),
    ],
    "read_before": [OUTSIDE + "read of 4", "thread (0,0,0), at *" + at("add_shifted"), "4 bytes before a device"],
    "past_pinned": [OUTSIDE + "write", "block (3,0,0), thread (58,0,0)", "pinned host allocation of 1000 bytes"],
    "write_freed": [FREED + "write", at("fill"), "allocation of 256 bytes", "freed by hipFree"],
    "read_freed_and_replaced": [FREED + "read", "kernel add_shifted(int*, int const*, int, int)", "freed by hipFree"],
    "write_freed_pinned": [FREED + "write", "pinned host allocation of 256 bytes", "freed by hipHostFree"],
    "read_fresh": [UNWRITTEN + "read", at("add_shifted"), "offset 0 of a device allocation of 256 bytes"],
    "upload_too_short": [UNWRITTEN + "read", "thread (16,0,0)", "offset 64 of"],
    "counter_not_cleared": [UNWRITTEN + "atomic update", at("count_threads"), "allocation of 4 bytes"],
    "write_past_most_of_the_card": [OUTSIDE + "write", "thread (8,0,0)", "larger than 4 GiB"],
    "barrier_missing": [SHARED_RACE, at("reverse_write"), at("reverse_read")],
    "two_waves_write": [SHARED_RACE + "write", "thread (64,0,0)", at("elect")],
    "second_barrier_missing": [SHARED_RACE, at("rotate_write"), at("rotate_read")],
    "shared_size_in_words": [SHARED_RANGE + "write", "thread (16,0,0), at *" + at("through_write"), "block's 64 bytes"],
    "shared_read_past": [SHARED_RANGE + "read", "thread (63,0,0), at *" + at("through_read"), "offset 256 of"],
    "shared_read_before": [SHARED_RANGE + "read", "thread (0,0,0)", "offset -4 of"],
    "consumer_does_not_wait": [STREAMS, "add_shifted(", "fill<int>(", "on stream 1", "on stream 2"],
    "upload_over_a_reader": [STREAMS, "add_shifted(", "hipMemcpyAsync"],
    "writers_never_overlap": [STREAMS + "write", "on stream 2*the write in kernel void fill<int>(*on stream 1"],
}
LEAKS = {
    "leak_device": ["warning: leak of a device allocation of 1000 bytes", at("fresh")],
    "leak_pinned": ["warning: leak of a pinned host allocation of 300 bytes", at("leak_pinned")],
    "leak_pitched": ["warning: leak of a device allocation of 1536 bytes", at("leak_pitched")],
}
HAS_WAVE32 = any(word.startswith("gfx1") for word in LAUNCHER)


def check(*command):
    return subprocess.run([*LAUNCHER, "--check", "--", *command], capture_output=True, text=True, check=False)


class Check(unittest.TestCase):
    def expect(self, cases, fails):
        for name, patterns in cases.items():
            with self.subTest(name):
                result = check(PLANTED, name)
                self.assertEqual(result.returncode != 0, fails, result.stderr)
                for pattern in patterns:
                    # Threads and offsets are those of 64-lane waves. With 32 lanes, another wave may come first.
                    wanted = re.sub(r"(thread \(|offset )\d+", r"\1*", pattern) if HAS_WAVE32 else pattern
                    self.assertTrue(fnmatch.fnmatchcase(result.stderr, f"*{wanted}*"), f"{wanted}\n{result.stderr}")

    def test_errors_are_described_and_fail_the_run(self):
        self.expect(ERRORS, fails=True)

    def test_a_fault_that_has_a_cause_is_not_reported_again(self):
        self.assertNotIn("error: memory fault", check(PLANTED, "write_freed").stderr)

    def test_leaks_are_warnings(self):
        self.expect(LEAKS, fails=False)

    def test_correct_twins_pass(self):
        for name in ERRORS | LEAKS:
            with self.subTest(name):
                result = check(PLANTED, name, "fixed")
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertNotIn("hip-check" if name in LEAKS else "error", result.stderr)

    @unittest.skipIf("gfx950" in LAUNCHER, "the launcher cannot give ROCr 7 to a script's programs")
    def test_an_error_fails_a_script_that_drops_the_status(self):
        self.assertEqual(check("sh", "-c", '"$0" read_fresh; exit 0', PLANTED).returncode, 1)
        self.assertEqual(check("sh", "-c", '"$0" read_fresh fixed; exit 5', PLANTED).returncode, 5)


unittest.main(argv=sys.argv[:1])
