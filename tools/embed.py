#!/usr/bin/env python3
"""embed.py NAME INPUT OUTPUT: writes C that defines NAME as the bytes of INPUT, on a page boundary, and NAME_size."""

import sys
from pathlib import Path

BYTES_PER_LINE = 64


def main() -> None:
    name, source, output = sys.argv[1:]
    data = Path(source).read_bytes()
    # Compilers read a long string many times faster than a list of as many numbers.
    escapes = [f"\\{byte:o}" for byte in range(256)]
    lines = (data[start : start + BYTES_PER_LINE] for start in range(0, len(data), BYTES_PER_LINE))
    text = "\n".join('"' + "".join(escapes[byte] for byte in line) + '"' for line in lines)
    Path(output).write_text(
        f"_Alignas(4096) const unsigned char {name}[] =\n{text};\nconst unsigned long {name}_size = {len(data)};\n"
    )


if __name__ == "__main__":
    main()
