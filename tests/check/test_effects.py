"""The generator refuses a row of the table of entry points that does not state its effect."""

import sys
import unittest
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))
from glue.table import parse_row  # noqa: E402

START = "hipNew hip_7.2 all - 600"


class Effects(unittest.TestCase):
    def test_a_row_that_is_built_needs_a_whole_effect(self):
        for rest in ("", "-", "- noinit", "noinit", "copy", "copy(to,from)", "query(x)", "fill(to,size"):
            with self.subTest(rest), self.assertRaisesRegex(ValueError, "effect"):
                parse_row(f"{START} {rest}", "")

    def test_other_rows_pass(self):
        for rest in ("none", "query noinit", "fill_async(to,4*count,stream)", "- unsupported"):
            self.assertEqual(parse_row(f"{START} {rest}", "").effect, rest.split()[0])


unittest.main()
