"""Usage: test_in_kernels.py PROGRAM LAUNCHER... Each bug must be found at its lines, and its twin must pass."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM, *LAUNCHER = sys.argv[1:]
HERE = Path(__file__).parent
FILES = [HERE / "in_kernels.hip", *HERE.glob("kernels/*.h")]
SOURCES = {path.name: path.read_text(encoding="utf-8").splitlines() for path in FILES}

GLOBAL, SHARED = "error: race in global memory", "error: race in shared memory"
UNWRITTEN, BARRIER = "error: uninitialized memory", "error: divergent barrier"
OUTSIDE, NARROW = "error: out-of-bounds access", "an atomic whose scope is one block"

# What one report must say, and the comments on the lines that it must name.
BUGS = {
    "blocks_add": ([GLOBAL, "of another block"], ["blocks_add"]),
    "blocks_read_neighbour": ([GLOBAL, "of another block"], ["neighbour_write", "neighbour_read"]),
    "counter_cleared_late": ([GLOBAL, "block (3,0,0)", "atomic update"], ["late_clear", "late_add"]),
    "counter_cleared_early": ([GLOBAL, "block (0,0,0)", "atomic update"], ["early_clear", "after_clear"]),
    "tickets_order_nothing": ([GLOBAL, "offset 4 of"], ["tickets"]),
    "flag_without_fences": ([GLOBAL, "offset 256 of"], ["message_write", "message_read"]),
    "flag_with_block_fences": ([GLOBAL, "offset 256 of"], ["message_write", "message_read"]),
    "write_after_release": ([GLOBAL, "offset 256 of"], ["released_write", "released_read"]),
    "two_locks": ([GLOBAL, "offset 256 of"], ["two_locks"]),
    "last_block_without_barrier": ([GLOBAL, "of another block"], ["last_write", "last_read"]),
    "streams_share_counter": (["error: race between streams", "offset 4 of"], ["streams_counter"]),
    "streams_skip_lock": (["error: race between streams", "offset 256 of"], ["streams_lock"]),
    "write_inside_split_barrier": ([SHARED, "of another wave"], ["split_write", "split_read"]),
    "waves_in_global": ([GLOBAL, "of another wave"], ["global_write", "global_read"]),
    "waves_share_bytes": ([SHARED, "of 1 byte", "of another wave"], ["bytes_write", "bytes_read"]),
    "sum_read_early": ([SHARED, "atomic update"], ["early_add", "early_read"]),
    "shared_lock_left_early": ([SHARED], ["left_early"]),
    "shared_flag_set_early": ([SHARED, "thread (64,0,0)"], ["set_early_write", "set_early_read"]),
    "lanes_store_differently": ([GLOBAL, "different value", "thread (0,0,0)", "thread (1,0,0)"], ["lanes_store"]),
    "lanes_lose_counts": ([SHARED, "update is lost", "thread (0,0,0)", "thread (4,0,0)"], ["lanes_count"]),
    "unwritten_branch": ([UNWRITTEN, "decides a branch", "allocation of 8192 bytes"], ["unwritten_branch"]),
    "unwritten_address": ([UNWRITTEN, "decides an address", "offset 252 of"], ["address_load", "address_use"]),
    "unwritten_sum": ([UNWRITTEN, "hipMemcpy", "shared memory"], ["unwritten_sum", "copy_back"]),
    "unwritten_travels": ([UNWRITTEN, "decides a branch"], ["travels_load", "travels_use"]),
    "barrier_in_branch": ([BARRIER], ["in_branch"]),
    "barrier_in_uneven_loop": ([BARRIER], ["uneven_loop"]),
    "barrier_skipped_once": ([BARRIER], ["skipped_once"]),
    "barrier_after_return": (["warning: partial barrier", "thread (100,0,0)"], ["after_return"]),
    "shuffle_from_absent_lane": (["error: read of an inactive lane"], ["absent_lane"]),
    "heap_overflow": ([OUTSIDE, "0 bytes past the end", "heap of 16 bytes"], ["heap_overflow", "heap_made"]),
    "heap_use_after_free": (["error: use after free", "heap of 40 bytes"], ["heap_stale", "heap_freed"]),
    "variable_overflow": ([OUTSIDE, "0 bytes past the end", "_table of 256 bytes"], ["variable_overflow"]),
    "variable_shifted": ([OUTSIDE, "thread (63,0,0)", "_table of 256 bytes"], ["variable_shifted"]),
    "unwritten_heap": ([UNWRITTEN, "decides a branch", "offset 12 of", "heap of 16"], ["heap_unwritten", "heap_fresh"]),
    "list_with_gap": ([UNWRITTEN, "reach the host", "offset 80 of"], ["copy_list"]),
    "barrier_in_guard": ([BARRIER, "thread (100,0,0)"], ["in_guard"]),
    "barriers_in_both_branches": ([BARRIER, "different barriers"], ["then_barrier", "else_barrier"]),
    "shuffle_stores_absent_lane": (["error: read of an inactive lane", "lane 16"], ["absent_stored"]),
    "narrow_addition": ([GLOBAL, NARROW], ["narrow_add"]),
    "narrow_lock": ([GLOBAL, NARROW], ["narrow_take"]),
    "narrow_flag": ([GLOBAL, NARROW], ["wide_store", "narrow_load"]),
    "writer_without_fence": ([GLOBAL, "offset 256 of"], ["unfenced_write", "unfenced_read"]),
    "volatile_writer_without_fence": ([GLOBAL, "offset 256 of"], ["volatile_write", "volatile_read"]),
    "last_block_without_fence": ([GLOBAL, "of another block"], ["barrier_only_write", "barrier_only_read"]),
    "volatile_counter": ([GLOBAL, "of another block"], ["volatile_count"]),
    "volatile_neighbour": ([GLOBAL, "of another block"], ["volatile_own", "volatile_other"]),
    "volatile_partial_sums": ([GLOBAL, "of another block"], ["partial_write", "partial_read"]),
    "one_store_is_plain": ([SHARED, "of another wave"], ["atomic_winner", "plain_winner"]),
    "statistics_order_nothing": ([GLOBAL, "offset 256 of"], ["statistics_write", "statistics_read"]),
    "lanes_lose_wide_counts": ([GLOBAL, "update is lost", "of 8 bytes"], ["wide_count"]),
    "shared_ticket_orders_nothing": ([SHARED, "of another wave"], ["ticket_write", "ticket_read"]),
    "guard_in_windows_file": ([BARRIER, "thread (100,0,0)"], ["guard_in_windows_file"]),
    "guard_beside_returns": ([BARRIER, "thread (100,0,0)"], ["guard_beside_returns"]),
}
# Those that are errors above, as the checker sees them without their source.
WITHOUT_SOURCE = {"library_stores_absent_lane": (["warning: copy from an inactive lane", "library.hip:4\n"], [])}
# Each is barrier_after_return, written in another way.
HIDDEN_RETURNS = [
    "return_before_loop_macro",
    "return_before_empty_macro",
    "return_after_many_macros",
    "return_in_pasted_macro",
    "return_in_barrier_macro",
    "return_after_long_comment",
    "return_in_included_statement",
    "return_later_in_loop",
    "return_before_quoted_brace",
    "return_after_raw_string",
    "return_after_digit_separator",
    "return_after_hidden_brace",
    "return_in_windows_file",
    "return_in_near_header",
]
# The kernels of moved.h, whose reports name no file of this folder.
PARTIAL = "warning: partial barrier"
MOVED = {"guard_in_moved_file": ([BARRIER], []), "return_in_far_header": ([PARTIAL], [])}
CASES = BUGS | WITHOUT_SOURCE | {name: (BUGS["barrier_after_return"][0], [name]) for name in HIDDEN_RETURNS} | MOVED


def at(mark):
    lines = ((f"{name}:{index + 1}\n", line) for name, text in SOURCES.items() for index, line in enumerate(text))
    (place,) = (place for place, line in lines if line.endswith("// " + mark))
    return place


def check(*arguments, moved=HERE / "kernels/moved.h"):
    command = [*LAUNCHER, "--check", "--", PROGRAM, *arguments]
    with moved.open("rb") as source:
        return subprocess.run(command, stdin=source, capture_output=True, text=True, check=False, timeout=60)


class InKernels(unittest.TestCase):
    def test_every_bug_is_listed(self):
        self.assertEqual(check().stdout.split(), list(CASES))

    def test_bugs_are_found_at_their_lines(self):
        for name, (texts, marks) in CASES.items():
            with self.subTest(name):
                result = check(name)
                wanted = texts + [at(mark) for mark in marks]
                reports = result.stderr.split("hip-check: ")
                self.assertTrue(
                    any(all(text in each for text in wanted) for each in reports), f"{wanted}\n{result.stderr}"
                )
                self.assertEqual(result.returncode, int(texts[0].startswith("error")), result.stderr)

    def test_twins_and_idioms_pass(self):
        result = check("all")
        self.assertNotIn("hip-check", result.stderr)
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_a_header_that_is_not_found_may_hold_anything(self):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(HERE / "kernels/common.h", folder)
            moved = Path(shutil.copy(HERE / "kernels/moved.h", folder))
            for name in ["return_in_far_header", "fence_in_far_header", "atomic_in_far_header"]:
                with self.subTest(name):
                    result = check(name, moved=moved)
                    self.assertEqual(PARTIAL in result.stderr, name in MOVED, result.stderr)
                    self.assertEqual(result.returncode, 0, result.stderr)

    def test_ways_to_save_a_file(self):
        """Clang takes any line ending and any byte in a comment. It refuses UTF-16, so that is not what it compiled."""
        text = "// Größe" + (HERE / "kernels/moved.h").read_text(encoding="utf-8")
        with tempfile.TemporaryDirectory() as folder:
            moved = shutil.copytree(HERE / "kernels", Path(folder, "kernels")) / "moved.h"
            for encoding, newline, verdict in [
                ("latin-1", "\r\n", BARRIER),
                ("utf-8", "\r", BARRIER),
                ("utf-16", "\r\n", PARTIAL),
            ]:
                with self.subTest(encoding):
                    moved.write_bytes(text.replace("\n", newline).encode(encoding))
                    self.assertIn(verdict, check("guard_in_moved_file", moved=moved).stderr)


unittest.main(argv=sys.argv[:1])
