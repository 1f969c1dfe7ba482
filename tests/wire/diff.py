#!/usr/bin/env python3
"""Usage: diff.py LAUNCH PROGRAM [FLAG of hip-run]...

Runs the program on libhip and on AMD's runtime, and fails where libhip gives a kernel less than that does.
For gfx950 it runs PROGRAM-7, which links HIP 7.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SCOPES = ["none", "agent", "system"]
# From the least coherent to the most. Device memory and host memory are never each other's match.
MEMORY = [
    ["vram-coarse", "vram-fine", "vram-extended", "vram-uncached"],
    ["host-coarse", "host-fine", "host-extended", "host-uncached"],
]
KERNELS = 21


def is_ours(packet):
    return packet.get("kernel", "").startswith("wire_")


def strongest(packets, fence):
    return max(SCOPES.index(packet[fence]) for packet in packets)


def kernels_of(launch, flags, program):
    """Each kernel's packet, with the fences that stand between it and its neighbours in the queue."""
    with tempfile.NamedTemporaryFile("r") as log:
        command = [launch, "--virtual", "--log", log.name, *flags, "--", program, "soiled"]
        result = subprocess.run(command, check=False, stdout=subprocess.PIPE, text=True)
        if result.returncode:
            print(result.stdout, end="")
            sys.exit(result.returncode)
        library = Path(result.stdout.partition("\n")[0]).resolve()
        if (library.parent / "libhip-core.so").exists() == ("--stock" in flags):
            sys.exit(f"the wrong runtime has answered with {flags}: {library}")
        queues = {}
        for event in map(json.loads, log):
            if event["event"] == "packet" and event["engine"] == "aql":
                queues.setdefault(event["queue"], {})[event["index"]] = event

    kernels = {}
    for by_index in queues.values():
        packets = [by_index[index] for index in sorted(by_index)]
        places = [-1, *(place for place, packet in enumerate(packets) if is_ours(packet)), len(packets)]
        for previous, place, following in zip(places, places[1:], places[2:]):
            kernels[packets[place]["kernel"]] = packets[place] | {
                "acquire": strongest(packets[previous + 1 : place + 1], "acquire"),
                "release": strongest(packets[place:following], "release"),
            }
    return kernels


def is_as_coherent(ours, theirs):
    return ours == theirs or any(ours in row and theirs in row[: row.index(ours)] for row in MEMORY)


def weaknesses(ours, theirs):
    for key in ("barrier", "acquire", "release", "scratch_bytes"):
        if ours[key] < theirs[key]:
            yield key
    yield from (key for key in ("grid", "group", "lds_bytes") if ours[key] != theirs[key])
    # Whether arguments lie on the device or the host is a matter of speed alone.
    if not is_as_coherent(*(side["kernarg_memory"].replace("vram", "host") for side in (ours, theirs))):
        yield "kernarg_memory"
    if not all(map(is_as_coherent, ours["buffers"], theirs["buffers"])):
        yield "buffers"
    for name, value in theirs["hidden"].items():
        if not is_as_coherent(ours["hidden"][name], value):
            yield "hidden"


def main(launch, program, *flags):
    # Release 6.3.3 does not know gfx950.
    release = "7" if "gfx950" in (*flags, os.environ.get("LIBHIP_TEST_TARGET")) else "6"
    program += "-7" if release == "7" else ""
    ours = kernels_of(launch, ["--rocr", release, *flags], program)
    theirs = kernels_of(launch, ["--stock", release, *flags], program)
    if ours.keys() != theirs.keys() or len(ours) != KERNELS:
        return f"expected {KERNELS} kernels from each runtime, not {sorted(ours)} and {sorted(theirs)}"
    found = [(name, key) for name in ours for key in dict.fromkeys(weaknesses(ours[name], theirs[name]))]
    for name, key in found:
        print(f"FAIL  {name}: {key} is {ours[name][key]} on libhip, and {theirs[name][key]} on AMD's runtime")
    print(f"{len(ours)} kernels compared, {len(found)} weaker")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
