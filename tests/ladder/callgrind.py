"""Reads the calls between shared objects from a profile of callgrind."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# Without compression, each line of the profile can be read by itself.
FLAGS = ["--tool=callgrind", "--compress-strings=no", "--compress-pos=no", "--separate-threads=yes"]


@dataclass
class Call:
    """All the calls from one place in an object to a function of another."""

    caller: str
    callee: str
    function: str
    count: int
    instructions: int  # With those of whatever the function calls.


def calls_between_objects(profile: Path) -> Iterator[Call]:
    caller = callee = function = ""
    with profile.open(errors="replace") as lines:
        for line in lines:
            match = re.match(r"(ob|cob|cfn|calls)=(.*)", line)
            if not match:
                continue
            key, value = match.groups()
            if key == "ob":
                caller = Path(value).name
            elif key == "cob":
                callee = Path(value).name
            elif key == "cfn":
                function = value
            else:
                costs = next(lines).split()[1:]
                if callee not in ("", caller):
                    yield Call(caller, callee, function, int(value.split()[0]), int(costs[0]) if costs else 0)
                callee = ""
