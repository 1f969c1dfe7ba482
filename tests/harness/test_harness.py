#!/usr/bin/env python3
"""test_harness.py SPECIMENS: the harness gives each case of specimens.c the verdict that its name starts with."""

import re
import subprocess
import sys
import unittest

SPECIMENS = sys.argv.pop(1)


def run(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    result = subprocess.run([SPECIMENS, *arguments], check=False, **pipes)
    return result.returncode, result.stdout


class Harness(unittest.TestCase):
    def test_each_case_gets_its_verdict(self):
        status, output = run("--exclude", "*hang")
        names = run("--list", "--except", "*hang")[1].split()
        verdicts = {
            name: word.lower() for word, name in re.findall(r"^\[ *(OK|FAILED|SKIPPED) *\] (\w+)$", output, re.M)
        }
        self.assertEqual(verdicts, {name: name.split("_")[0] for name in names})
        self.assertEqual(status, 1)
        self.assertTrue(output.endswith("specimens: 5 passed, 1 with known differences, 1 skipped, 6 failed\n"), output)
        for text in [
            "1 > 2 is false",
            "1 is 1 (0x1), not 2 (0x2)",
            'NULL is "(null)", not "a"',
            "differs at byte 2 of 3",
            "3 > 4 is false",
            "| last words",
            "killed by signal 11, in or after specimens.c:1: the last step",
            "exit status 9, as the process ended",
            "skipped: for a reason",
        ]:
            self.assertIn(text, output)

    def test_a_hang_is_cut_short(self):
        status, output = run("--timeout", "1", "*hang")
        self.assertEqual(status, 1)
        self.assertIn("no end after 1 s", output)

    def test_a_failure_in_the_same_process_ends_only_its_case(self):
        status, output = run("--direct", "failed_by_each_check", "ok_in_the_same_worker*")
        self.assertEqual(status, 1)
        self.assertIn("1 passed, 0 with known differences, 0 skipped, 1 failed", output)

    def test_exit_status(self):
        for status, arguments in [
            (0, ["ok_when_*"]),
            (77, ["skipped_by_itself"]),
            (2, ["no_such_case"]),
            (2, ["--exclude", "specimens.c"]),
            (2, ["--no-such-flag"]),
            (2, ["--timeout", "soon"]),
        ]:
            self.assertEqual(run(*arguments)[0], status, arguments)


unittest.main()
