"""hip-run --trace. Each trace is read as strict JSON and held to the rules of the Trace Event Format."""

from __future__ import annotations

import json
import os
import pty
import resource
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path
from typing import Any

BUILD = Path(os.environ["LIBHIP_BUILD"])
LAUNCH = BUILD / "tests/launch"
PROGRAM = BUILD / "tests/trace/traced"
ADD = "void add<int>(int*, int)"
MIB = 1 << 20

Event = dict[str, Any]


def track(event: Event) -> tuple[int, int]:
    return event["pid"], event["tid"]


def end(event: Event) -> Decimal:
    return event["ts"] + event["dur"] if event["ph"] == "X" else Decimal("Infinity")


class Trace:
    def __init__(self, text: bytes) -> None:
        document = json.loads(text.decode("utf-8"), parse_float=Decimal)
        events: list[Event] = document["traceEvents"]
        self.summary = {(row["kind"], row["name"]): row for row in document["summary"]}
        self.threads = {track(event): event["args"]["name"] for event in events if event["name"] == "thread_name"}
        self.processes = {event["pid"]: event["args"]["name"] for event in events if event["name"] == "process_name"}
        slices = [event for event in events if event["ph"] in "XB"]
        self.calls = [event for event in slices if event["cat"] == "call"]
        self.work = [event for event in slices if event["cat"] != "call"]
        self.check_tracks(slices)
        self.follow_arrows(slices, events)
        self.check_summary(slices)

    def check_tracks(self, slices: list[Event]) -> None:
        free_from: dict[tuple[int, int], Decimal] = defaultdict(Decimal)
        for event in slices:
            assert track(event) in self.threads and event["pid"] in self.processes, f"{event} has no named track"
            assert free_from[track(event)] <= event["ts"] <= end(event), f"{event} overlaps the one before it"
            free_from[track(event)] = end(event)

    def follow_arrows(self, slices: list[Event], events: list[Event]) -> None:
        starting_at = {(track(event), event["ts"]): event for event in slices}
        ends = [event for event in events if event["ph"] in "sf"]
        bound = {(event["ph"], event["id"]): starting_at[track(event), event["ts"]] for event in ends}
        assert len(bound) == len(ends) == 2 * len(self.work), "each piece of work has one arrow"
        for number in {event["id"] for event in ends}:
            call, work = bound["s", number], bound["f", number]
            assert call["cat"] == "call" and call["ts"] < work["ts"], f"{call} cannot have queued {work}"
            work["caller"] = call

    def check_summary(self, slices: list[Event]) -> None:
        groups = defaultdict(list)
        for event in slices:
            groups["call" if event["cat"] == "call" else "gpu", event["name"]].append(event)
        assert groups.keys() == self.summary.keys()
        for key, group in groups.items():
            ended = [event for event in group if event["ph"] == "X" and "unfinished" not in event["args"]]
            times = [event["dur"] * 1000 for event in ended]
            expected = {
                "kind": key[0],
                "name": key[1],
                "count": len(ended),
                "unfinished": len(group) - len(ended),
                "total_ns": sum(times),
                "min_ns": min(times, default=0),
                "max_ns": max(times, default=0),
                "bytes": sum(event["args"].get("bytes", 0) for event in ended),
            }
            assert self.summary[key] == expected, f"{self.summary[key]} is not {expected}"

    def unfinished(self) -> list[str]:
        return [event["name"] for event in self.work if "unfinished" in event["args"]]


class TraceTest(unittest.TestCase):
    flags: tuple[str, ...] = ("--virtual",)

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.file = self.folder / "a trace.json"

    def command(self, *words: Any, flags: tuple[Any, ...] = ()) -> list[Any]:
        return [LAUNCH, *self.flags, "--trace", self.file, *flags, "--", *words]

    def execute(self, *words: Any, status: int = 0, flags: tuple[Any, ...] = (), **options: Any) -> None:
        result = subprocess.run(self.command(*words, flags=flags), capture_output=True, check=False, **options)
        self.output, self.messages = result.stdout, result.stderr.decode(errors="replace")
        self.assertEqual(result.returncode, status, self.messages)

    def trace(self, *words: Any, **options: Any) -> Trace:
        self.execute(*words, **options)
        return Trace(self.file.read_bytes())


class AnyGpu(TraceTest):
    flags = ()

    def test_each_kind_of_work(self) -> None:
        trace = self.trace(PROGRAM, "each-kind")
        stream, device, host, total = self.output.decode().split()
        self.assertEqual(int(total), 3 * 2 * 8 * 4 * 2)
        found = [
            (trace.threads[track(work)], work["name"], work["args"].get("bytes"), work["caller"]["name"])
            for work in trace.work
            if work["name"] != "Prepare a grid's barrier"
        ]
        own = f"Stream {stream}"
        expected = [
            (own, "Copy host to device", MIB, "hipMemcpyAsync"),
            (own, "Fill", 4096, "hipMemsetAsync"),
            (own, ADD, None, "hipLaunchKernel"),
            (own, "Copy device to device", 100, "hipMemcpyAsync"),
            (own, "Copy device to device", 40 * 3, "hipMemcpy2DAsync"),
            (own, "Fill", 30 * 5, "hipMemset2DAsync"),
            (own, "Write a value", None, "hipStreamWriteValue32"),
            (own, "Wait for a value", None, "hipStreamWaitValue32"),
            (own, "Copy device to host", MIB, "hipMemcpyAsync"),
            ("Null stream", "Copy host to device", 4, "hipMemcpy"),
            ("Cooperative launches", ADD, None, "hipLaunchCooperativeKernel"),
        ]
        self.assertEqual(found, expected)
        self.assertEqual(trace.unfinished(), [])
        self.assertEqual(trace.work[0]["args"], {"bytes": MIB, "to": device, "from": host, "by": "DMA"})
        shape = {"grid": "3x2x1", "block": "8x4x2", "shared_bytes": 256, "scratch_bytes": 0}
        self.assertEqual(trace.work[2]["args"], shape)
        self.assertEqual(
            trace.calls[0]["args"], {"arguments": f"pointer=&{device}, size={MIB}", "result": "hipSuccess"}
        )
        self.assertRegex(self.messages, r"\n +2( +\d+\.\d\d [um]?s ?){4}  Copy device to device, 220 bytes\n")

    def test_times_are_the_gpus_and_on_the_hosts_clock(self) -> None:
        trace = self.trace(PROGRAM, "landmarks")
        marks = [call["ts"] for call in trace.calls if call["name"] == "hipGetDeviceCount"]
        passed = [[sum(mark < moment for mark in marks) for moment in (work["ts"], end(work))] for work in trace.work]
        self.assertEqual([work["name"] for work in trace.work], ["Copy host to device", "hold", "Copy device to host"])
        self.assertEqual(passed, [[0, 0], [1, 2], [2, 2]])
        self.assertTrue(all(work["dur"] > 0 for work in trace.work))

    def test_a_graph_shows_its_kernels_when_it_is_launched(self) -> None:
        trace = self.trace(PROGRAM, "graph")
        launches = [call for call in trace.calls if call["name"] == "hipGraphLaunch"]
        found = [(launches.index(work["caller"]), work["args"]["grid"]) for work in trace.work]
        self.assertEqual(found, [(launch, f"{blocks}x1x1") for launch in (0, 1) for blocks in (1, 2, 3)])

    def test_threads_that_fill_small_queues_and_exit_without_waiting(self) -> None:
        trace = self.trace(PROGRAM, "many", "6", "1000", env={**os.environ, "LIBHIP_QUEUE_PACKETS": "64"})
        groups = Counter((work["args"]["block"], track(work), track(work["caller"])) for work in trace.work)
        self.assertEqual(list(groups.values()), [1000] * 6)
        self.assertEqual([len(set(column)) for column in zip(*groups)], [6, 6, 6])
        self.assertEqual(trace.unfinished(), [])

    def test_the_profiler_calls_pause_it(self) -> None:
        trace = self.trace(PROGRAM, "paused")
        found = [(work["name"], work["args"]["grid"]) for work in trace.work]
        self.assertEqual(found, [(ADD, "1x1x1"), ("void add<float>(float*, float)", "3x1x1")])
        self.assertEqual(trace.summary["call", "hipLaunchKernel"]["count"], 2)

    def test_names_stay_text(self) -> None:
        plain = b"name_to_be_replaced_in_the_file"
        name = b'"},\\\n\x1b[2J\x7f\xff\xc3\xa9\xed\xa0\x80\xc0\xaf%s%n</a>\xe2\x82'.rjust(len(plain), b"_")
        code, program = self.folder / "code", self.folder / os.fsdecode(name.replace(b"/", b""))
        code.write_bytes((BUILD / "tests/trace/traced.bundle").read_bytes().replace(plain, name))
        program.symlink_to(PROGRAM)
        trace = self.trace(program, "odd-names", code, name)

        def as_text(raw: bytes) -> str:
            return "".join("\ufffd" if "\udc80" <= c <= "\udcff" else c for c in raw.decode("utf-8", "surrogateescape"))

        (kernel,) = trace.work
        self.assertEqual(kernel["name"], as_text(name))
        self.assertEqual(trace.threads[track(kernel["caller"])], as_text(name[:15]))
        self.assertEqual(trace.processes[kernel["caller"]["pid"]], as_text(name.replace(b"/", b"")))
        self.assertIn('"},\\??[2J?', self.messages)
        self.assertRegex(self.messages, r"\A[ -~\n]*\Z")

    def test_roctx_ranges_and_marks(self) -> None:
        self.execute(BUILD / "tests/trace/ranges")
        self.assertEqual(self.output, b"0 1 1 0 -1", "push and pop give the level of their range")
        document = json.loads(self.file.read_text(encoding="utf-8"), parse_float=Decimal)
        events = {(event["name"], event["ph"]): event for event in document["traceEvents"] if event["ph"] != "M"}
        outer, inner = events["outer", "X"], events['inner "\n\ufffd', "X"]
        call, mark = events["hipDeviceSynchronize", "X"], events["mark", "i"]
        times = [
            *(outer["ts"], events["first", "b"]["ts"], inner["ts"], call["ts"], end(call), mark["ts"], end(inner)),
            *(events["second", "b"]["ts"], events["first", "e"]["ts"], events["second", "e"]["ts"], end(outer)),
            events["never popped", "B"]["ts"],
        ]
        self.assertEqual(times, sorted(times))
        self.assertEqual({track(outer), track(inner), track(mark)}, {track(call)})
        self.assertEqual(events["first", "b"]["id2"], events["first", "e"]["id2"])
        self.assertNotEqual(events["first", "b"]["id2"], events["second", "b"]["id2"])
        rows = {row["name"]: (row["count"], row["unfinished"]) for row in document["summary"] if row["kind"] == "range"}
        self.assertEqual((len(rows), rows["first"], rows["never popped"]), (5, (1, 0), (0, 1)))

    def test_every_process_is_in_the_one_file(self) -> None:
        trace = self.trace("sh", "-c", 'cd / && "$0" forks && "$0" forks', PROGRAM)
        processes = [int(word) for word in self.output.split()]
        found = {work["caller"]["pid"]: (work["args"]["grid"], trace.processes[work["pid"]]) for work in trace.work}
        grids = ["1x1x1", "2x1x1"] * 2
        self.assertEqual(found, {pid: (grid, f"GPU 0 of process {pid}") for pid, grid in zip(processes, grids)})


class Virtual(TraceTest):
    def test_a_fault_and_then_sudden_death(self) -> None:
        for scene, behind in (("stray", [ADD, "Copy device to host"]), ("trap", [ADD])):
            with self.subTest(scene):
                trace = self.trace(PROGRAM, scene, status=-signal.SIGKILL)
                self.assertEqual([work["name"] for work in trace.work[:2]], ["Copy host to device", "hold"])
                self.assertEqual(trace.unfinished(), [scene, *behind])
                self.assertEqual(trace.calls[-1]["name"], "hipDeviceSynchronize")
                self.assertRegex(trace.calls[-1]["args"]["result"], "^hipError(IllegalAddress|LaunchFailure)$")
                self.assertIn(f"{scene} (1 did not finish)", self.messages)

    def test_an_abort_inside_rocr(self) -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        trace = self.trace(PROGRAM, "stray", status=-signal.SIGABRT, env={**os.environ, "LIBHIP_ABORT_ON_FAULT": "1"})
        self.assertIn("stray", trace.unfinished())
        self.assertNotIn("Copy host to device", trace.unfinished())

    def test_a_hang_that_is_interrupted(self) -> None:
        with subprocess.Popen(self.command(PROGRAM, "hang"), stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            assert process.stdout
            status = Path(f"/proc/{int(process.stdout.readline())}/stat")
            while status.read_text().split()[2] != "S":
                time.sleep(0.01)
            process.terminate()
            messages = process.communicate()[1]
        trace = Trace(self.file.read_bytes())
        self.assertEqual(process.returncode, -signal.SIGTERM)
        self.assertEqual(([work["name"] for work in trace.work], trace.unfinished()), ([ADD, "hold"], ["hold"]))
        self.assertEqual((trace.calls[-1]["name"], trace.calls[-1]["ph"]), ("hipDeviceSynchronize", "B"))
        self.assertIn(b"hipDeviceSynchronize (1 did not finish)", messages)

    def test_a_copy_between_gpus(self) -> None:
        trace = self.trace(PROGRAM, "peers", flags=("--gpus", "2"))
        (copy,) = trace.work
        self.assertEqual((copy["name"], copy["args"]["bytes"]), ("Copy device to peer", 2 * MIB))
        self.assertEqual(trace.unfinished(), [])

    def test_other_machines_and_the_checker(self) -> None:
        for flags in (("--profile", "no-sdma"), ("--arch", "gfx1030", "--strict"), ("--check",)):
            with self.subTest(flags):
                trace = self.trace(PROGRAM, "each-kind", flags=flags)
                self.assertEqual(trace.unfinished(), [])
                self.assertEqual(trace.summary["gpu", "Copy device to host"]["bytes"], MIB)

    def test_a_working_file_that_fills_up(self) -> None:
        def limit() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (64 * 1024, resource.RLIM_INFINITY))

        self.file = Path("/dev/stdout")
        self.execute("sh", "-c", 'ulimit -S -f unlimited; "$0" many 1 1000', PROGRAM, preexec_fn=limit)
        self.assertIn(len(Trace(self.output).work), range(100, 1000))
        self.assertIn("ends early: its working file filled the disk of TMPDIR, or reached 64 KiB", self.messages)

    def test_closed_standard_descriptors(self) -> None:
        script = (
            "import ctypes\n"
            "hip = ctypes.CDLL('libamdhip64.so.6')\n"
            "memory, words = ctypes.c_void_p(), ctypes.create_string_buffer(4096)\n"
            "assert hip.hipMalloc(ctypes.byref(memory), 4096) == hip.hipMemset(memory, 7, 4096) == 0\n"
            "for descriptor in range(3): assert ctypes.CDLL(None).write(descriptor, b'x' * 4096, 4096) == -1\n"
            "assert hip.hipMemcpy(words, memory, 4096, 2) == 0 and words.raw == bytes([7] * 4096)"
        )
        subprocess.run(self.command(sys.executable, "-c", script), preexec_fn=lambda: os.closerange(0, 3), check=True)
        self.assertIn(("call", "hipMemcpy"), Trace(self.file.read_bytes()).summary)

    def test_a_program_that_gives_our_descriptor_to_a_file_of_its_own(self) -> None:
        own = self.folder / "own"
        script = (
            "import ctypes, os, sys\n"
            "call = lambda hip=ctypes.CDLL('libamdhip64.so.6'): hip.hipGetDevice(ctypes.byref(ctypes.c_int()))\n"
            "call()\n"
            "own = os.open(sys.argv[1], os.O_RDWR | os.O_CREAT)\n"
            "(ours,) = [n for n in os.scandir('/proc/self/fd') if 'hip-trace-' in os.readlink(n)]\n"
            "os.dup2(own, int(ours.name))\n"
            "for _ in range(15000): call()"
        )
        trace = self.trace(sys.executable, "-c", script, own)
        self.assertEqual((trace.summary["call", "hipGetDevice"]["count"], own.stat().st_size), (15001, 0))

    def test_a_file_that_is_not_a_working_file_is_left_alone(self) -> None:
        other = self.folder / "other"
        other.write_bytes(b"precious" * 100)
        trace = self.trace("env", f"LIBHIP_TIMELINE={other}", PROGRAM, "graph")
        self.assertIn("this process is not traced", self.messages)
        self.assertEqual((trace.calls, other.read_bytes()), ([], b"precious" * 100))


class Supervising(TraceTest):
    def test_the_end_is_the_commands(self) -> None:
        for script, status in (("exit 0", 0), ("exit 42", 42), ("kill -USR1 $$", -signal.SIGUSR1)):
            self.file.write_text("an old and longer file " * 100)
            self.assertEqual(self.trace("sh", "-c", script, status=status).summary, {})
            self.assertIn("made no HIP call through libhip", self.messages)
        self.trace("no-such-command", status=127)

    def test_the_command_has_the_signal_settings_that_it_would_have_had(self) -> None:
        def prepare() -> None:
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

        hip_run = [str(BUILD / "tools/hip-run/hip-run"), "--gpu=virtual"]
        show = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
        without = subprocess.check_output([*hip_run, *show], preexec_fn=prepare)
        traced = subprocess.check_output(
            [*hip_run, f"--trace={self.file}", *show], preexec_fn=prepare, stderr=subprocess.DEVNULL
        )
        self.assertEqual(traced, without)

    def test_a_key_at_the_terminal_arrives_once(self) -> None:
        count = (
            "import signal\n"
            "wanted = [signal.SIGINT, signal.SIGTERM]\n"
            "signal.pthread_sigmask(signal.SIG_BLOCK, wanted)\n"
            "print('ready')\n"
            "while signal.sigwait(wanted) == signal.SIGINT: print('interrupted')"
        )
        child, terminal = pty.fork()
        if child == 0:
            os.execv(LAUNCH, self.command(sys.executable, "-c", count))
        seen = b""

        def read_until(text: bytes) -> None:
            nonlocal seen
            while text not in seen:
                seen += os.read(terminal, 1000)

        read_until(b"ready")
        os.kill(child, signal.SIGSTOP)  # or a second signal could merge with the first
        os.waitpid(child, os.WUNTRACED)
        os.write(terminal, b"\x03")
        read_until(b"interrupted")
        os.kill(child, signal.SIGTERM)
        os.kill(child, signal.SIGCONT)
        read_until(b"timeline")
        self.assertEqual((os.waitpid(child, 0)[1], seen.count(b"interrupted")), (0, 1))
        os.close(terminal)

    def test_killing_hip_run_kills_the_command_and_leaves_a_valid_file(self) -> None:
        command = self.command("sh", "-c", "echo ready; exec sleep 1000")
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, env={**os.environ, "TMPDIR": str(self.folder)}
        ) as process:
            assert process.stdout
            process.stdout.readline()
            process.kill()
            self.assertEqual(process.stdout.read(), b"")
        self.assertEqual(Trace(self.file.read_bytes()).calls, [])
        self.assertEqual(list(self.folder.iterdir()), [self.file])

    def test_what_cannot_work_is_refused_before_the_command_runs(self) -> None:
        cases: list[tuple[dict[str, Any], str]] = [
            ({"flags": ("--trace", "/no/such/folder/file")}, '--trace "/no/such/folder/file": No such file'),
            ({"flags": ("--trace", self.folder)}, "Is a directory"),
            ({"flags": ("--trace", "")}, '--trace "": No such file'),
            ({"flags": ("--runtime", "system")}, "--trace needs libhip"),
            ({"env": {**os.environ, "TMPDIR": "/no/such/folder"}}, "working file in /no/such/folder: No such file"),
        ]
        for options, message in cases:
            self.execute("echo", "ran", status=125, **options)
            self.assertIn(message, self.messages)
            self.assertEqual(self.output, b"")

    def test_a_timeline_that_cannot_be_written_is_a_failure(self) -> None:
        self.execute("true", flags=("--trace", "/dev/full"), status=125)
        self.assertIn("No space left on device", self.messages)


if __name__ == "__main__":
    unittest.main()
