#!/usr/bin/env python3
"""embed.py NAME INPUT OUTPUT: writes C that defines NAME as the bytes of INPUT, on a page boundary."""

import sys
from pathlib import Path

name, source, output = sys.argv[1:]
data = Path(source).read_bytes()
rows = "".join(",".join(map(str, data[start : start + 32])) + ",\n" for start in range(0, len(data), 32))
Path(output).write_text(f"_Alignas(4096) const unsigned char {name}[] = {{\n{rows}}};\n")
