"""Usage: test_host.py PLANTED CORRECT LAUNCHER... Each planted bug must be described, and the rest must pass."""

import fnmatch
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

PLANTED, CORRECT, *LAUNCHER = sys.argv[1:]
SOURCES = {name: (Path(__file__).parent / name).read_text() for name in ("host.h", "host.hip", "host_correct.hip")}


def at(mark: str) -> str:
    ((name, number),) = (
        (name, index + 1)
        for name, source in SOURCES.items()
        for index, line in enumerate(source.splitlines())
        if line.endswith("// " + mark)
    )
    return f"{name}:{number}[!0-9]"


STREAMS, HOST = "error: race between streams: ", "error: race with the host: the host "
OUTSIDE, UNWRITTEN = "error: out-of-bounds access: ", "error: uninitialized memory: "
DEVICE, UNREAD = "error: host access to device memory: ", "error: unread error: "

# Patterns that the report must hold. Offsets and sizes follow from the source.
BUGS = {
    "graph_edge_missing": [STREAMS, at("put"), at("get"), "node 1 of a graph", "node 2 of a graph", at("graph_launch")],
    "graph_fill_beside_kernel": [STREAMS, at("get"), "node 1 of a graph"],
    "graph_copies_unwritten_bytes_to_host": [UNWRITTEN + "256 bytes", "node 1 of a graph"],
    "graph_allocation_overflows": [OUTSIDE + "write", at("put"), "0 bytes past the end of a pool allocation of 252"],
    "graph_allocation_used_after_free": ["error: use after free: write", at("put"), "node 4 of a graph"],
    "graph_records_event_too_early": [STREAMS, at("put"), at("get")],
    "two_graphs_on_two_streams": [STREAMS + "write", "stream 1", "stream 2"],
    "graph_copies_twice_to_pageable_memory": [STREAMS + "write of 256", "node 1 of", "node 2 of", "of pageable memory"],
    "null_stream_skips_non_blocking": [STREAMS, "stream 3", "null stream"],
    "elapsed_time_of_earlier_event": [STREAMS, at("put"), "bump("],
    "race_behind_a_nap": [STREAMS, at("put"), "bump("],
    "race_after_a_host_function": [STREAMS, at("put"), "bump("],
    "value_written_too_early": [STREAMS, at("put"), at("get")],
    "value_written_over_a_reader": [STREAMS, at("write_value"), at("get"), "offset 20 of"],
    "described_copy_beside_kernel": [STREAMS, at("described_copy"), at("put")],
    "two_copies_to_an_array": [STREAMS + "write of 256", "offset 0 of an array"],
    "symbol_copy_beside_fill": [STREAMS + "write of 16", "hipMemset2DAsync", "offset 32 of the device variable table"],
    "thread_relies_on_anothers_wait": [STREAMS, at("put"), "bump("],
    "threads_share_a_buffer": [STREAMS, "bump(*per-thread stream*bump(*per-thread stream"],
    "host_reads_before_download": [HOST + "reads", at("early_read"), at("download"), "offset 12 of a pinned"],
    "host_reads_after_unawaited_download": [HOST + "reads", at("late_read"), "offset 252 of"],
    "host_overwrites_upload": [HOST + "writes memory that queued work reads", at("overwrite"), "offset 4 of"],
    "host_overwrites_registered_upload": [HOST + "writes", at("overwrite_registered"), "offset 4 of registered"],
    "host_reads_registered_download": [HOST + "reads", at("registered_read"), "offset 20000 of registered"],
    "host_overwrites_large_registered_upload": [HOST + "writes", at("large_overwrite"), "offset 28 of registered"],
    "host_reads_result_after_using_an_atomic": [HOST + "reads", at("read_after_atomic"), "offset 4100 of"],
    "host_reads_managed_result": [HOST + "reads", at("managed_read"), at("put"), at("managed_launch"), "offset 36 of"],
    "host_tests_counter_once": [HOST + "reads", at("counter_test"), "count_threads("],
    "host_reads_managed_variable": [HOST + "reads", at("variable_read"), "offset 36 of a managed variable"],
    "host_writes_through_managed_pointer": [HOST + "writes", at("through_write"), "put_through("],
    "host_reads_far_from_kernel_argument": [HOST + "reads", at("far_read"), "offset 25165828 of"],
    "host_fills_its_part_and_one_word_more": [HOST + "writes", at("one_more"), "offset 80000 of"],
    "host_reads_file_into_upload": [HOST + "writes", "in read", at("file_read")],
    "host_reads_device_memory": [DEVICE + "read", at("device_read"), "offset 8 of a device allocation", at("fresh")],
    "host_reads_file_into_device_memory": [DEVICE + "write by a system call", at("device_file_read")],
    "host_writes_pool_memory": [DEVICE + "write", at("pool_write"), "offset 0 of a pool allocation"],
    "kernel_leaves_registered_range": [OUTSIDE + "write", "thread (63,0,0)", "0 bytes past the end of registered"],
    "half_written_buffer_reaches_host": [UNWRITTEN + "128 bytes", at("fetch"), "offset 128 of"],
    "launch_error_unread": [UNREAD + "hipLaunchKernel failed with hipErrorInvalid", at("bad_launch")],
    "launch_error_unread_at_sudden_exit": [UNREAD + "hipLaunchKernel failed", at("last_launch")],
    "call_error_unread": [UNREAD + "hipSetDevice failed with hipErrorInvalidDevice", at("bad_device")],
    "allocation_error_unread": [UNREAD + "hipMalloc failed with hipErrorOutOfMemory", at("bad_allocation")],
}
# compare-sanitizer leaves the next two tables out. Some of the faults need two GPUs.
LISTS = {
    "list_lacks_its_items": [UNWRITTEN + "256 bytes", at("fetch_list")],
    "list_with_header_is_not_given_to_kernel": [UNWRITTEN + "252 bytes", at("fetch_list")],
    "kernel_is_given_no_work": [UNWRITTEN + "256 bytes", at("fetch_list")],
    "kernel_reads_that_it_has_no_work": [UNWRITTEN + "256 bytes", at("fetch_list")],
}
FAULT = "error: memory fault: "
FAULTS = {
    "kernel_lacks_peer_access": [FAULT + "write", at("put"), "of device 1", "on device 0", "hipDeviceEnablePeerAccess"],
    "kernel_lacks_access_to_pool": [FAULT + "write", at("put"), "of a pool allocation", "hipMemPoolSetAccess"],
    "atomic_is_not_aligned": [FAULT + "atomic update", at("count_one"), at("count_caller"), "offset 2 of"],
    "kernel_calls_bad_pointer": [FAULT + "jump", at("call_through"), "address 0x1000 "],
    "kernel_leaves_its_stack": [FAULT + "write outside the thread's stack", at("index_local")],
}
# The correct programs that may meet a limit, and a word of the note.
LIMITS = {
    "ring_beside_queued_work": "io_uring",
    "block_of_large_grid_runs_long": "too large",
    "huge_allocations_come_and_go": "larger than 4 GiB",
}
VARIABLES = {"kernel_uses_hosts_address_of_registered_memory": {"HSA_XNACK": "1"}}


def cases(source: str) -> list[str]:
    return re.findall(r"^CASE\((\w+)\)", SOURCES[source], re.M)


def check(program: str, name: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = [*LAUNCHER, "--gpus", "2" if name in FAULTS else "1", "--check", "--", program, name, *arguments]
    environment = os.environ | VARIABLES.get(name, {})
    return subprocess.run(command, capture_output=True, text=True, check=False, timeout=60, env=environment)


class Host(unittest.TestCase):
    def skip_if_impossible(self, name: str) -> None:
        if name == "two_copies_to_an_array" and {"gfx942", "gfx950"} & set(LAUNCHER):
            self.skipTest("this target has no arrays")

    def test_bugs_are_described_and_fail_the_run(self) -> None:
        for name, patterns in (BUGS | LISTS | FAULTS).items():
            with self.subTest(name):
                self.skip_if_impossible(name)
                result = check(PLANTED, name)
                self.assertEqual(result.returncode, 1, result.stderr)
                for pattern in patterns:
                    self.assertTrue(fnmatch.fnmatchcase(result.stderr, f"*{pattern}*"), f"{pattern}\n{result.stderr}")

    def test_twins_and_correct_programs_pass(self) -> None:
        self.assertEqual((BUGS | LISTS | FAULTS).keys(), set(cases("host.hip")))
        for program, source in ((PLANTED, "host.hip"), (CORRECT, "host_correct.hip")):
            for name in cases(source):
                with self.subTest(name):
                    self.skip_if_impossible(name)
                    result = check(program, name, "300")
                    self.assertEqual(result.returncode, 0, result.stderr)
                    for line in re.findall("hip-check: (?:error|note).*", result.stderr):
                        self.assertIn(LIMITS.get(name, "no line"), line)


unittest.main(argv=sys.argv[:1])
