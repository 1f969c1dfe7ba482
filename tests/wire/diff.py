#!/usr/bin/env python3
"""Usage: diff.py LAUNCH PROGRAM [FLAG of hip-run]...

Runs the program on libhip and on AMD's 6.3.3, and fails where libhip gives a kernel less than AMD's runtime does.
"""

import json
import subprocess
import sys
import tempfile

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
        status = subprocess.run(command, check=False).returncode
        if status:
            sys.exit(status)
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
    ours = kernels_of(launch, ["--rocr", "6", *flags], program)
    theirs = kernels_of(launch, ["--stock", "6", *flags], program)
    if ours.keys() != theirs.keys() or len(ours) != KERNELS:
        return f"expected {KERNELS} kernels from each runtime, not {sorted(ours)} and {sorted(theirs)}"
    found = [(name, key) for name in ours for key in dict.fromkeys(weaknesses(ours[name], theirs[name]))]
    for name, key in found:
        print(f"FAIL  {name}: {key} is {ours[name][key]} on libhip, and {theirs[name][key]} on AMD's runtime")
    print(f"{len(ours)} kernels compared, {len(found)} weaker")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
