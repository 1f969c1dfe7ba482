"""names.py OURS THEIRS: error codes and the ids of functions have the names that AMD's library gives them.

Covers: hipApiName
"""

import json
import sys
from pathlib import Path

from support import finish, output_of, require

# The two libraries share a soname, so each gets a process.
PROBE = """
import ctypes, json, sys
library = ctypes.CDLL(sys.argv[1])
library.hipGetErrorName.restype = library.hipApiName.restype = ctypes.c_char_p
names = {f"error {code}": library.hipGetErrorName(code).decode() for code in range(-1, 1060)}
names.update({f"id {number}": library.hipApiName(number).decode() for number in range(1000)})
print(json.dumps(names))
"""

require(Path(sys.argv[2]).is_file(), "ROCm 6.3.3")
ours, theirs = (json.loads(output_of(sys.executable, "-c", PROBE, library)) for library in sys.argv[1:])
exported = set(output_of("nm", "--dynamic", "--just-symbols", "--without-symbol-versions", sys.argv[1]).split())

# AMD's library has names for functions that it does not export, and ours has those of 6.4 too.
known = {key: name for key, name in theirs.items() if name in exported or name.startswith(("hipError", "hipSuccess"))}
problems = [
    f"{key}: ours is {ours[key]}, AMD's {name}"
    for key, name in known.items()
    if name not in (ours[key], "hipErrorUnknown", "hipErrorTbd")
]
problems += [
    f"{key} has the name {ours[key]}" for key in ("error -1", "error 998", "id 0", "id 999") if ours[key] != theirs[key]
]
finish(problems if len(set(known.values())) > 400 else ["too few names"], f"{len(set(known.values()))} names")
