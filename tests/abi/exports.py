"""exports.py OURS exact|covers FILE...: our library has each symbol of AMD's, in the same version node.

The first FILE that exists is AMD's library. With `exact`, ours has no other symbol.
"""

import sys
from pathlib import Path

from support import finish, output_of, require


def symbols(library):
    rows = (line.split() for line in output_of("nm", "--dynamic", "--defined-only", library).splitlines())
    return {name for _, kind, name in rows if kind != "A"}


ours, mode, *candidates = sys.argv[1:]
theirs = next((path for path in candidates if Path(path).is_file()), None)
require(theirs, f"AMD's {Path(ours).name}")

have, want = symbols(ours), symbols(theirs)
problems = [f"missing: {name}" for name in sorted(want - have)]
if mode == "exact":
    problems += [f"not AMD's: {name}" for name in sorted(have - want)]
if "hipMalloc@@hip_4.2" not in want:
    problems.append(f"{theirs} has no versioned symbols")
finish(problems, f"{len(have & want)} of the {len(want)} symbols of {theirs}")
