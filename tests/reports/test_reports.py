"""Usage: test_reports.py PROGRAM LAUNCHER. What hip-run --check tells of a finding, in each form that it has."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

PROGRAM, LAUNCHER = (Path(word).resolve() for word in sys.argv[1:3])
SOURCE = (Path(__file__).parent / "program.hip").read_text().splitlines()
OVERRUN, STRAY = "overrun(int*)", "void space::stray<int>(int*)"


def line(mark):
    (number,) = (index + 1 for index, text in enumerate(SOURCE) if text.endswith("// " + mark))
    return number


def lines(stack):
    return [frame["line"] for frame in stack]


class Reports(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        (self.folder / "tmp").mkdir()

    def launch(self, flags, command, status):
        environment = {
            **os.environ,
            "TMPDIR": str(self.folder / "tmp"),
            "LD_LIBRARY_PATH": f"{PROGRAM.parent}:{os.environ.get('LD_LIBRARY_PATH', PROGRAM.parent)}",
        }
        words = [LAUNCHER, "--virtual", *flags, "--", *command]
        result = subprocess.run(words, capture_output=True, cwd=self.folder, env=environment, check=False)
        self.messages = result.stderr.decode()
        self.assertEqual(result.returncode, status, self.messages)
        self.assertEqual(list((self.folder / "tmp").iterdir()), [], "working files were left behind")

    def check(self, *flags, words=(), command=None, status=1):
        """Gives the kernel or call of each finding that is shown."""
        files = ["--json", "r.json", "--sarif", "r.sarif", "--junit", "r.xml"]
        self.launch(["--check", *files, *flags], command or [PROGRAM, *words], status)
        self.json = json.loads((self.folder / "r.json").read_text(encoding="utf-8"))
        (self.sarif,) = json.loads((self.folder / "r.sarif").read_text(encoding="utf-8"))["runs"]
        (self.junit,) = ElementTree.parse(self.folder / "r.xml").getroot()
        shown = [finding["places"][0] for finding in self.json["findings"] if "suppressed_by" not in finding]
        return [place.get("kernel") or place["call"] for place in shown]

    def junit_totals(self):
        totals = [int(self.junit.get(name)) for name in ("tests", "failures", "errors", "skipped")]
        found = [self.junit.findall("testcase" + path) for path in ("", "/failure", "/error", "/skipped")]
        self.assertEqual(totals, [len(elements) for elements in found])
        return totals

    def suppress(self, text, *words, status):
        (self.folder / "rules").write_bytes(text)
        return self.check("--suppressions", "rules", words=words, status=status)

    def test_a_finding_has_its_thread_and_stacks(self):
        self.check(words=["overrun"])
        (finding,) = self.json["findings"]
        place, made = finding["places"][0], finding["memory"]["made"]
        self.assertEqual((finding["kind"], place["block"], place["thread"]), ("out-of-bounds", [0, 0, 0], [3, 0, 0]))
        self.assertEqual(
            [(frame["function"], frame["line"], frame["inlined"]) for frame in place["device_stack"]],
            [
                ("store(int*, int)", line("store"), True),
                ("store_next(int*)", line("store_next"), True),
                (OVERRUN, line("overrun"), False),
            ],
        )
        self.assertEqual(lines(made["host_stack"]), [line("allocate"), line("make_mistake"), line("main")])
        self.assertIn(finding["text"], self.messages)
        for mark in ("store", "store_next", "overrun", "allocate", "make_mistake", "main"):
            self.assertIn(f"program.hip:{line(mark)}\n", self.messages)

    def test_the_three_files_agree(self):
        self.assertEqual(self.check(words=["overrun", "leak", "overrun", "stray"]), [OVERRUN, STRAY, "hipMalloc"])
        self.assertEqual(self.json["summary"], {"errors": 2, "warnings": 1, "suppressed": 0, "filtered": 0})
        self.assertEqual([finding["count"] for finding in self.json["findings"]], [2, 1, 1])
        self.assertEqual(self.junit_totals(), [4, 2, 0, 0])

        results = self.sarif["results"]
        self.assertEqual([result["level"] for result in results], ["error", "error", "warning"])
        places = [result["locations"][0]["physicalLocation"] for result in results]
        self.assertEqual(
            [place["region"]["startLine"] for place in places], [line("store"), line("stray"), line("allocate")]
        )
        self.assertRegex(places[0]["artifactLocation"]["uri"], r"^file:///.*/tests/reports/program\.hip$")
        rules = {rule["id"] for rule in self.sarif["tool"]["driver"]["rules"]}
        self.assertLessEqual({result["ruleId"] for result in results}, rules)
        manual = (Path(__file__).parents[2] / "docs/check.md").read_text()
        self.assertEqual([rule for rule in rules if f"`{rule}`" not in manual], [], "the manual lists every kind")

    def test_a_clean_run_and_an_unchecked_one_differ(self):
        self.assertEqual(self.check(words=["nothing"], status=0), [])
        self.assertEqual((self.junit_totals(), self.json["problems"]), ([1, 0, 0, 0], []))
        self.check(command=["true"], status=125)
        self.assertEqual(self.junit_totals(), [1, 0, 1, 0])
        self.assertFalse(self.sarif["invocations"][0]["executionSuccessful"])

    def test_children_are_gathered_and_a_crash_loses_nothing(self):
        script = 'cd /; "$0" overrun & env -i "$0" overrun; wait; exec "$0" stray die'
        shown = self.check("--log-file", "log", command=["sh", "-c", script, PROGRAM], status=-signal.SIGKILL)
        self.assertEqual(shown, [OVERRUN, STRAY])
        self.assertEqual([len(set(finding["pids"])) for finding in self.json["findings"]], [2, 1])
        self.assertEqual([process["exited"] for process in self.json["processes"]], [True, True, False])
        self.assertEqual((self.json["signal"], self.junit_totals()), (signal.SIGKILL, [3, 2, 1, 0]))
        self.assertEqual((self.folder / "log").read_text().count("error: out-of-bounds access"), 3)
        self.assertNotIn("hip-check", self.messages)
        self.assertIn("2 errors and 0 warnings; see log", self.messages)

    def test_names_and_paths_stay_text(self):
        name, path = b'a"<b>&{0}\x1b\n\xff](x) #', b' d\xc3\xa9 "%41<&>\x01\r\xfe]]>#?.hip'
        image = PROGRAM.read_bytes()
        for old, new in (b"name_to_be_replaced", name), (b"path_to_be_replaced_by_the_test.hip", path):
            image = image.replace(old, new.ljust(len(old), b"_"))
        name, path = (
            name.ljust(19, b"_").decode(errors="replace"),
            "/src/" + path.ljust(35, b"_").decode(errors="replace"),
        )
        program = self.folder / os.fsdecode(b"odd\x07<\xff")
        program.write_bytes(image)
        program.chmod(0o755)

        self.assertEqual(self.check("--write-suppressions", "rules", command=[program, "odd"]), [name])
        self.assertEqual(self.json["findings"][0]["places"][0]["source"]["file"], path)
        (result,) = self.sarif["results"]
        uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        self.assertRegex(uri, r"^file:///[\w%/.~-]*$")
        self.assertEqual(unquote(uri), "file://" + path)
        self.assertIn(r'a"<b>&{{0}}???\](x) #', result["message"]["text"])
        self.assertIn('kernel a"<b>&{0}???](x) #', self.junit.find("testcase/failure").text)
        self.assertIn('/ dé "%41<&>???]]>#?.hip', self.messages)
        self.assertNotRegex(self.messages, "[\x00-\x09\x0b-\x1f]")
        self.assertEqual(self.check("--suppressions", "rules", command=[program, "odd"], status=0), [])

    def test_written_suppressions_hide_what_was_found_and_no_more(self):
        (self.folder / "rules").write_text("kind: hang  # no newline follows")
        both = ["--suppressions", "rules", "--write-suppressions", "rules"]
        self.check(*both, words=["overrun", "leak"])
        self.assertEqual(self.check(*both, words=["leak", "overrun"], status=0), [])
        self.assertIn("added 0 rules", self.messages)
        self.assertNotIn("hip-check", self.messages)
        self.assertEqual([finding["suppressed_by"] for finding in self.json["findings"]], ["rules:3", "rules:8"])
        self.assertEqual(self.junit_totals(), [3, 0, 0, 2])
        self.assertTrue(all(result["suppressions"] for result in self.sarif["results"]))
        self.assertEqual(self.check(*both, words=["overrun", "stray"]), [STRAY])

    def test_each_key_of_a_rule(self):
        for condition, shown in {
            "kernel: stray": [OVERRUN],
            "kernel: space::stray<int>": [OVERRUN],
            "kernel: _Z7over*": [STRAY],
            "kernel: run": [OVERRUN, STRAY],
            "function: store_next": [STRAY],
            f"source: reports/program.hip:{line('overrun')}": [STRAY],
            "source: gram.hip": [OVERRUN, STRAY],
            "kernel: stray\nfunction: store": [OVERRUN, STRAY],
        }.items():
            with self.subTest(condition):
                rules = f"kind: *-race\n\nkind: out-of-bounds\n{condition}\n".encode()
                self.assertEqual(self.suppress(rules, "overrun", "stray", status=1), shown)

    def test_a_finding_has_its_device_and_launch(self):
        self.check("--gpus", "2", words=["second-gpu", "overrun"])
        (finding,) = self.json["findings"]
        place = finding["places"][0]
        self.assertEqual(lines(place["host_stack"]), [line("launch"), line("main")])
        self.assertEqual((place["device"], finding["memory"]["device"]), (1, 1))
        self.assertRegex(
            self.messages, f"of device 1\n(.*\n)*    launched by hip.* at .*program.hip:{line('launch')}\n"
        )

    def test_filters_and_rules_for_a_library(self):
        words = ["library", "stray"]
        self.assertEqual(self.check("--only-library", "liblauncher.so", words=words), [OVERRUN])
        self.assertEqual(self.check("--skip-library", "liblauncher", words=words), [STRAY])
        self.assertEqual(self.suppress(b"kind: *\ncall: hipLaunch*\nkernel: overrun", *words, status=1), [STRAY])

    def test_a_rule_for_a_library_leaves_the_same_line_shown_for_the_program(self):
        self.assertEqual(self.suppress(b"kind: *\nlibrary: launcher\n", "library", "overrun", status=1), [OVERRUN])
        self.assertEqual(self.json["summary"], {"errors": 1, "warnings": 0, "suppressed": 1, "filtered": 0})

    def test_rules_as_people_save_them(self):
        for text in (
            b'\xef\xbb\xbfKind : Out-Of-Bounds \r\n\t# caf\xe9\r\n\tKERNEL = "overrun"  # why\r\n\r\n',
            b"kind:out-of-bounds\rkernel:\xc2\xa0\xe2\x80\x9coverrun\xe2\x80\x9d",
        ):
            self.assertEqual(self.suppress(text, "overrun", "stray", status=1), [STRAY])

    def test_bad_settings_are_refused_before_the_command_starts(self):
        def refused(flags, message):
            self.launch(flags, ["touch", "started"], 125)
            self.assertIn(message, self.messages)
            self.assertFalse((self.folder / "started").exists())

        for text, message in {
            b"kind: leaks": 'rules:1: "leaks" is no kind of finding; the kinds are out-of-bounds,',
            b"kind: leak\r\n\r\nkernel: x": 'rules:3: a rule must begin with "kind:"',
            b"kind: leak\nfile: x": 'rules:2: "file" is no key',
            b"kind: leak\nkernel: # none": 'rules:2: "kernel:" needs a value',
            b"{\n  Memcheck:Leak\n}": "rules:1: expected KEY: VALUE",
            "kind: leak".encode("utf-16"): "save it as UTF-8",
        }.items():
            (self.folder / "rules").write_bytes(text)
            refused(["--check", "--suppressions", "rules"], message)
        (self.folder / "rules").write_text("kind: leak")
        refused(["--check", "--suppressions", "rules", "--json", "./rules"], "name the same file")
        self.assertEqual((self.folder / "rules").read_text(), "kind: leak")
        refused(["--check", "--json", "a", "--sarif", "a"], "name the same file")
        refused(["--check", "--suppressions", "absent"], "No such file")
        refused(["--check", "--junit", "absent/r.xml"], "No such file")
        refused(["--check", "--only-kernel", " "], "needs a pattern")
        refused(["--check", "--error-exitcode", "256"], "--error-exitcode")
        refused(["--sarif", "r.sarif"], "--sarif needs --check")

    def test_a_report_that_cannot_be_written_is_a_failure(self):
        self.launch(["--check", "--json", "/dev/full"], [PROGRAM, "nothing"], 125)
        self.assertIn("No space left", self.messages)

    def test_filters(self):
        words = ["library", "stray"]
        self.assertEqual(self.check("--only-kernel", "st*", words=words), [STRAY])
        self.assertIn("filters hid 1 finding\n", self.messages)
        self.assertEqual(self.check("--skip-kernel", "stray", "--skip-kernel", "overrun", words=words, status=0), [])

    def test_the_chosen_exit_code(self):
        for code, words, status in (
            ("99", ["overrun"], 99),
            ("99", ["overrun", "fail"], 99),
            ("99", ["overrun", "die"], 99),
            ("99", ["leak", "fail"], 3),
            ("0", ["overrun"], 0),
        ):
            self.launch(["--check", "--error-exitcode", code], [PROGRAM, *words], status)
        self.launch(["--check"], [PROGRAM, "overrun", "fail"], 3)
        self.launch(["--check", "--error-exitcode", "99"], ["sh", "-c", '"$0" overrun; echo got $? >&2', PROGRAM], 99)
        self.assertIn("got 99", self.messages)


unittest.main(argv=sys.argv[:1] + sys.argv[3:])
