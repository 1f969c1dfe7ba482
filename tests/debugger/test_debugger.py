"""Usage: test_debugger.py CASES SUBJECT LAUNCHER... Runs gdb on SUBJECT. Each value follows from its source."""

import re
import subprocess
import sys
import unittest
from pathlib import Path

CASES, SUBJECT, *LAUNCHER = sys.argv[1:]
SOURCE_NAME = Path(SUBJECT).name.split("-")[0] + ".hip"
SOURCE = (Path(__file__).parent / SOURCE_NAME).read_text().splitlines()
SEPARATOR = "<<next command>>"


def line(mark):
    (number,) = (index + 1 for index, text in enumerate(SOURCE) if text.endswith("// " + mark))
    return number


def at(mark):
    return f"{SOURCE_NAME}:{line(mark)}"


def shows(mark):
    """What gdb prints when it stops on that line."""
    return rf"(?m)^{line(mark)}\t"


def value(text):
    return rf"(?m)^\$\d+ = {re.escape(str(text))}$"


def run(command, **options):
    result = subprocess.run(
        [*LAUNCHER, *command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=100, **options
    )
    if result.returncode == 77:
        sys.exit(77)
    return result


class Case(unittest.TestCase):
    def session(self, *steps, flags=(), arguments=()):
        """A step is a command, or a command with patterns that its output must hold."""
        steps = [(step,) if isinstance(step, str) else step for step in steps]
        commands = [word for command, *_ in steps for word in ("-ex", command, "-ex", f"echo {SEPARATOR}\\n")]
        result = run([*flags, "--debug", "--", "gdb", "-nx", "-batch", *commands, "--args", SUBJECT, *arguments])
        outputs = result.stdout.split(SEPARATOR + "\n")
        self.assertEqual(len(outputs), len(steps) + 1, result.stdout)
        self.assertNotIn("Python Exception", result.stdout)
        for (command, *patterns), output in zip(steps, outputs):
            for pattern in patterns:
                self.assertTrue(re.search(pattern, output), f"{command}: no {pattern} in\n{output}\n{result.stdout}")
        return result


class Unoptimized(Case):
    def test_lines_threads_and_memory(self):
        self.session(
            (f"break {at('squares')}", f"line {line('squares')}"),
            ("run", "Breakpoint 1, compute .*rounds=3", shows("squares"), r"block \(0,0,0\), thread \(0,0,0\)"),
            "gpu block 1 thread 5,1",
            ("print x", value(3 * (96 + 48 + 5))),
            ("print threadIdx", value("{x = 5, y = 1, z = 0}")),
            ("print blockDim.x * gridDim.x + blockIdx.x", value(97)),
            ("print record", value("{number = 1, ratio = 0.25, pair = {3, 4}}")),
            ("print table", value("{11, 22, 33, 44}")),
            ("print scale", value(2.5)),
            ("info gpu", r"\(2,1,1\) +\(48,2,1\) +2 of 2 +compute"),
            ("info gpu blocks", rf"(?m)^\* +\d+ +\(1,0,0\) +2 +\S*{at('squares')}$"),
            ("gpu thread 48", r"There is no thread \(48,0,0\)"),
            ("gpu thread five", "Expected"),
            ("gpu each output x", rf"thread \(0,0,0\): {3 * 96}\n", rf"thread \(47,1,0\): {3 * 191}\n"),
            "delete",
            ("next 5", shows("barrier")),
            ("next", shows("branch")),
            ("print squares[95] + cubes[94]", value(95**2 + 94**3)),
            ("print halves", value("{0.5, 1.5, 2.5}")),
            ("print flag", value("70 'F'")),
            ("print ((int *)__dynamic_shared_memory)[90]", value(-90)),
            ("next", shows("odd")),
            (
                "info gpu threads",
                rf"(?m)^\* +\(1,0,0\) +32 +\(1,0,0\) +\(15,1,0\) +active +\S*{at('odd')}$",
                "inactive",
            ),
            ("next", shows("loop")),
            ("next 3", shows("body")),
            ("print j", value(1)),
            f"tbreak {at('store')} if i == 5",
            ("continue", r"block \(0,0,0\), thread \(5,0,0\)"),
            "set var x = 777",
            ("next", shows("stored")),
            ("print out[4]@2", value(f"{{{12 + 4 + 22 + 3}, 777}}")),
            ("continue", "results 41 777", "exited normally"),
        )

    def test_calls(self):
        self.session(
            f"break {at('helper')}",
            f"break {at('odd')} if i == 101",
            ("run", r"from_helper \(value=100\)"),
            ("print helpers", value("{100, 101, 102, 103, 104, 105, 106, 107}")),
            "up",
            ("print owns[7]", value(32 + 7)),
            ("continue", "Breakpoint 1, "),
            ("backtrace", "#1 .* in shares_helper<48>"),
            ("continue", r"block \(1,0,0\), thread \(5,0,0\)"),
            ("step", r"outer \(start=101", shows("outer")),
            ("next 2", shows("outer-calls")),
            ("print *middle", value(102)),
            ("step", r"twice \(value=102", shows("twice")),
            ("next 2", shows("twice-returns")),
            ("print record.number", value(204)),
            (
                "backtrace",
                rf"\A#0  twice .*\n#1 .* in outer \(start=101.*{at('outer-calls')}\n#2 .* in compute .*{at('odd')}\n\Z",
            ),
            "frame 2",
            ("print x", value(303)),
            "frame 0",
            ("finish", r"Value returned is \$\d+ = 204"),
            ("next", shows("loop")),
            ("print x", value(303 + 205)),
            "delete",
            ("continue", "results 41 31", "exited normally"),
        )

    def test_stops_at_the_checkers_error(self):
        result = self.session(
            ("run", "error: out-of-bounds", shows("overflow"), r"thread \(193,0,0\)"),
            ("print index", value(193)),
            ("continue", "exited with code 01"),
            flags=["--check"],
            arguments=["overflow"],
        )
        self.assertEqual(result.returncode, 1)


class Sessions(Case):
    def test_commands_on_standard_input(self):
        commands = f"break main\nbreak {at('squares')} if i == 70\nrun\ncontinue\nprint x\n"
        output = run(["--debug", "--", SUBJECT], input=commands).stdout
        self.assertRegex(output, "Breakpoint 1, main ")
        self.assertRegex(output, r"\$1 = 210\n")

    def test_filter_inlined_function_and_second_run(self):
        self.session(
            "break inlined",
            "gpu only block 1 thread 4",
            ("run", r"inlined \(operand=100\)"),
            ("backtrace", rf"#1 .*compute .*{at('even')}"),
            ("finish", shows("even")),
            ("next", shows("loop")),
            ("print x", value(300 + 122)),
            "gpu only thread 6",
            ("run", r"inlined \(operand=6\)"),
            ("continue", r"inlined \(operand=102\)"),
            ("continue", "exited normally"),
        )

    def test_plain_breakpoint_stops_once_for_each_wave(self):
        firsts = ((0, "0,0"), (0, "16,1"), (1, "0,0"), (1, "16,1"))
        self.session(
            f"break {at('x')}",
            *(
                ("continue" if index else "run", rf"block \({block},0,0\), thread \({thread},0\)")
                for index, (block, thread) in enumerate(firsts)
            ),
            ("continue", "exited normally"),
        )

    def test_advance_keeps_the_thread(self):
        self.session(
            "python read = control = session = None",
            f"tbreak {at('squares')} if i == 170",
            "run",
            (f"advance {line('loop')}", shows("loop")),
            ("print x", value(3 * 170 + 170 + 22)),
            (f"until {line('store')}", shows("store")),
            ("print i", value(170)),
        )

    def test_dprintf_sees_each_thread(self):
        result = self.session(f'dprintf {at("even")},"even %d\\n",i', "run")
        self.assertEqual(sorted(map(int, re.findall(r"even (\d+)", result.stdout))), list(range(0, 192, 2)))

    def test_stops_at_a_fault(self):
        self.session(
            ("run", "memory fault", shows("wild"), r"thread \(9,0,0\)"),
            ("print target", value("(int *) 0x0")),
            arguments=["wild"],
        )

    def test_stops_in_a_hang(self):
        self.session(
            ("run", "error: hang", r"waits \(flag=", r"thread \(3,0,0\)"),
            ("print own", value(3)),
            "set var *flag = 1",
            ("continue", "results 0 0"),
            flags=["--check"],
            arguments=["waits"],
        )

    def test_halt(self):
        self.session(
            ("gpu thread 1", "not stopped in a kernel"),
            "gpu halt",
            ("run", r"shares_helper<32>"),
            ("continue", "exited normally"),
        )

    def test_halt_stays_pending(self):
        self.session(
            "break main",
            "run",
            "gpu halt",
            "gpu only block 0",
            ("continue", r"shares_helper<32>"),
            "gpu only",
            ("continue", "exited normally"),
        )
        self.session("tbreak main", "run", "gpu halt", ("run", r"shares_helper<32>"))

    def test_refusals(self):
        for command, message in (
            (["--strict", "--debug", "--", SUBJECT], "cannot go with --strict"),
            (["--debug", "--", "./no such program"], "not a program that gdb can run"),
        ):
            result = run(command, stdin=subprocess.DEVNULL)
            self.assertEqual(result.returncode, 125)
            self.assertIn(message, result.stdout)


class Corners(Case):
    def test_over_aligned_shared_variables(self):
        steps = [f"break {at('aligned')}"]
        for element in "Wide", "Holder", "Heir", "Packed", "int", "VectorHolder":
            steps += [
                ("continue" if len(steps) > 1 else "run", f"aligned<{element}"),
                ("print plain[0]", value(111)),
                ("print *(int *)&elements", value(222)),
            ]
        self.session(*steps)

    def test_shared_variable_beside_one_of_unknown_size(self):
        self.session(f"break {at('undescribed')}", "run", ("print third", "= (3|<optimized out>)\n"))

    def test_shared_variable_of_two_kernels(self):
        self.session(
            f"break {at('after-array')}",
            "run",
            ("print three[0]", value(111)),
            ("print in_file", "= (222|<optimized out>)\n"),
        )

    def test_managed_variables(self):
        self.session(
            f"break {at('managed')}",
            "run",
            ("print managed", value(106)),
            ("print unmanaged", value(6)),
            ("print space::several", value("{1.5, 7, 3.5}")),
            "set var managed = 9",
            "next",
            ("print *out", value(9)),
        )

    def test_deep_calls(self):
        frames = "".join(rf"#{depth} .*descend \(depth={depth},.*\n" for depth in range(41))
        self.session(
            f"break {at('bottom')}",
            "run",
            ("backtrace", rf"\A{frames}#41 .* in deep .*{at('deep')}\n\Z"),
            "frame 41",
            ("print top", value(7)),
            "frame 1",
            ("print own", value(10)),
            ("finish", r"descend \(depth=2,", r"Value returned is \$\d+ = 11\n"),
            "frame 35",
            ("finish", r"descend \(depth=38,", rf"Value returned is \$\d+ = {1 + 10 * sum(range(38))}\n"),
        )

    def test_deep_calls_in_the_checkers_report(self):
        output = run(["--check", "--", SUBJECT, "overflow"]).stdout
        self.assertEqual(output.count(at("descends")), 40, output)

    def test_parameters_with_the_names_of_builtins(self):
        self.session(
            f"break {at('shadows')}",
            ("run", r"shadows \(warpSize=3, gridDim=4\)"),
            ("print warpSize * gridDim", value(12)),
            "up",
            ("print gridDim", value("{x = 2, y = 1, z = 1}")),
            ("print warpSize", value(64)),
        )


class Optimized(Case):
    def test_variable_in_a_register(self):
        self.session(
            "break twice if value == 102",
            ("run", r"twice \(value=102"),
            ("print threadIdx.x", value(5)),
            ("backtrace", "outer", "compute"),
            ("finish", r"Value returned is \$\d+ = 204"),
            "delete",
            ("continue", "results 41 31"),
        )


unittest.main(argv=[sys.argv[0], CASES])
