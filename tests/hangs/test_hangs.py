"""Usage: test_hangs.py GROUP PLANTED LAUNCHER... Each hang must be named, and each wait that ends must pass."""

import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

GROUP, PLANTED, *LAUNCHER = sys.argv[1:]
SOURCE = (Path(__file__).parent / "planted.hip").read_text().splitlines()
# With several GPUs the library has a thread that wakes each second, which must not pass for one that may end a hang.
ON_TWO_GPUS = ("other_gpu", "later_in_stream")
HOST_WAITS = "a host thread waits in hipDeviceSynchronize"


def at(mark):
    (number,) = (index + 1 for index, line in enumerate(SOURCE) if line.endswith("// " + mark))
    return rf"at \S*planted.hip:{number}\n"


def waves(what, kernel, mark):
    return rf"{what}.* in kernel {kernel}\(.*\n.*by block .*{at(mark)}"


def start(*arguments):
    return subprocess.Popen(
        [*LAUNCHER, "--gpus", "2" if arguments[0] in ON_TWO_GPUS else "1", "--check", "--", PLANTED, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def judge(process, status, *patterns):
    """Gives what is wrong, or None."""
    try:
        output = process.communicate(timeout=100)[0]
    except subprocess.TimeoutExpired:
        process.kill()
        return f"{process.args[-2:]} did not end:\n{process.communicate()[0]}"
    missing = [pattern for pattern in patterns if not re.search(pattern, output)]
    if missing or process.returncode != status:
        return f"{process.args[-2:]} gave status {process.returncode}, and lacks {missing}:\n{output}"
    return None


def passes(*arguments):
    return lambda: judge(start(*arguments), 0, r"\A(started\n)+ended\n\Z")


def hang(name, *patterns):
    """The hang, and its twin."""
    found = [r"\Astarted\nhip-check: error: hang: ", "hip-check: 1 error", *patterns]
    return [lambda: judge(start(name), 1, *found), passes(name, "fixed")]


def interrupt(arguments, status, *patterns):
    def check():
        process = start(*arguments)
        while process.stdout.readline() not in ("running\n", ""):
            pass
        process.send_signal(signal.SIGINT)
        return judge(process, status, "interrupted", waves("[24] waves spin on address", "waits", "waits"), *patterns)

    return check


CHECKS = {
    "kernels": [
        *hang("lock", waves("waves spin on address", "lock_in_wave", "lock"), "Only some threads", HOST_WAITS),
        *hang("later_in_stream", waves("1 wave spins", "waits", "waits"), "on stream 1", "queued behind"),
        *hang("counter", waves("1 wave spins", "counts_without_limit", "counts-on")),
        *hang("backoff", waves("(6|12) waves spin", "backs_off", "backs-off")),
        *hang(
            "shared_flag",
            waves(r"spins? on offset 0 of shared memory", "flag_after_barrier", "shared-flag"),
            waves("[24] waves wait at a barrier", "flag_after_barrier", "barrier"),
        ),
        *hang("barriers", waves("2 waves spin on address", "barrier_in_loop", "barrier-loop")),
        *hang("too_many_blocks", waves("waves spin", "all_blocks_meet", "meet"), r"\d+ of 400 blocks wait for room"),
        *hang(
            "grid_barrier",
            waves("spins? on address", "waits_before_grid_sync", "before-grid"),
            waves("", "waits_before_grid_sync", "grid"),
        ),
        *hang("endless", waves("1 wave loops for ever", "never_leaves", "loops")),
        *hang("livelock", r"(6|12) waves spin on address.* in kernel looks_under_lock"),
    ],
    "hosts": [
        *hang(
            "crossed_streams", *(f"a stream waits for a value .* on stream {n}.* {at('wait-value')}" for n in (1, 2))
        ),
        *hang("flag_after_wait", waves("1 wave spins", "waits", "waits"), rf"({HOST_WAITS} at .*\n( +#.*\n)* *){{2}}"),
        *hang("host_function", "no stream can make progress", "a stream's host function waits"),
        *hang("endless_query", "a host thread polls for ever in hipStreamQuery " + at("queries")),
        *hang("busy_query", "a host thread polls for ever in hipEventQuery"),
        *hang("spinning_on_both_sides", "a host thread loops for ever .*" + at("host-spins")),
        *hang("waking_threads", HOST_WAITS, r"(?s)(a host thread loops for ever .*){2}", at("naps")),
        *map(passes, ["sleeping_thread", "timed_wait", "polling_host", "slow_host_function", "alarm_signal"]),
        *map(passes, ["shared_mapping", "exported_memory", "told_to_end", "other_gpu"]),
        interrupt(["interrupted"], -signal.SIGINT),
        interrupt(["interrupted", "with a handler"], 0, "ended"),
        *hang("spinning_host", HOST_WAITS),
        *hang("full_queue", "a host thread waits in hipMemsetAsync"),
        *map(passes, ["long_loop", "more_than_shown"]),
    ],
}

# A shell may have left the signal ignored. One that has a handler here has its default action in a child.
signal.signal(signal.SIGINT, signal.default_int_handler)
checks = CHECKS[GROUP]
with ThreadPoolExecutor(4) as pool:
    problems = [problem for problem in pool.map(lambda check: check(), checks) if problem]
print(*problems, f"{len(checks) - len(problems)} of {len(checks)} passed", sep="\n")
sys.exit(bool(problems))
