#!/usr/bin/env python3
"""Writes C that holds files as page-aligned arrays: embed.py OUTPUT NAME=FILE..."""

import sys
from pathlib import Path

BYTES_PER_LINE = 64


def array(name: str, data: bytes) -> str:
    lines = (data[start : start + BYTES_PER_LINE] for start in range(0, len(data), BYTES_PER_LINE))
    text = "\n".join('"' + "".join(f"\\{byte:o}" for byte in line) + '"' for line in lines)
    return f"_Alignas(4096) const char {name}[] =\n{text};\nconst unsigned long {name}_size = {len(data)};\n"


def main() -> None:
    pairs = (argument.split("=", 1) for argument in sys.argv[2:])
    Path(sys.argv[1]).write_text("".join(array(name, Path(path).read_bytes()) for name, path in pairs))


if __name__ == "__main__":
    main()
