#!/usr/bin/env python3
"""Writes kpack archives, and makes a binary refer to them as ROCm's builds do.

packer.py CODE_OBJECT LIBRARY FOLDER writes the files that the fuzzers start from.
"""

from __future__ import annotations

import ctypes
import struct
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

BUNDLE_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
WRAPPER_SIZE = 24
# Code objects by translation unit ("name#index") and then by target. A number stands for a hole of that many bytes.
Units = dict[str, dict[str, "bytes | int"]]


def encode(value: Any) -> bytes:
    """MessagePack, always in the widest form."""
    if isinstance(value, int):
        return struct.pack(">BQ", 0xCF, value)
    if isinstance(value, str):
        return struct.pack(">BI", 0xDB, len(value.encode())) + value.encode()
    if isinstance(value, list):
        return struct.pack(">BI", 0xDD, len(value)) + b"".join(map(encode, value))
    return struct.pack(">BI", 0xDF, len(value)) + b"".join(encode(key) + encode(each) for key, each in value.items())


def compress(data: bytes) -> bytes:
    zstd = ctypes.CDLL("libzstd.so.1")
    frame = ctypes.create_string_buffer(2 * len(data) + 64)
    size = zstd.ZSTD_compress(frame, ctypes.c_size_t(len(frame)), data, ctypes.c_size_t(len(data)), 3)
    return frame.raw[:size]


def write_archive(
    path: Path, units: Units, compressed: bool = True, edit: Callable[[dict[str, Any]], object] | None = None
) -> Path:
    """`edit` may change the table before it is written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    contents: dict[str, dict[str, object]] = {unit: {} for unit in units}
    entries = [(unit, target, code) for unit, targets in units.items() for target, code in targets.items()]
    blobs = []
    with path.open("wb") as file:
        file.seek(64)
        file.write(struct.pack("<I", len(entries)) if compressed else b"")
        for ordinal, (unit, target, code) in enumerate(entries):
            size = code if isinstance(code, int) else len(code)
            stored = b"" if isinstance(code, int) else compress(code) if compressed else code
            stored_size = len(stored) or size
            file.write(struct.pack("<I", stored_size) if compressed else b"")
            blobs.append({"offset": file.tell(), "size": stored_size})
            file.write(stored)
            file.seek(blobs[-1]["offset"] + stored_size)
            contents[unit][target] = {"type": "hsaco", "ordinal": ordinal, "original_size": size}

        end = file.tell()
        table = {"format_version": 1, "gfx_arches": sorted({target for _, target, _ in entries}), "toc": contents}
        if compressed:
            table |= {"compression_scheme": "zstd-per-kernel", "zstd_offset": 64, "zstd_size": end - 64}
        else:
            table |= {"compression_scheme": "none", "blobs": blobs}
        if edit:
            edit(table)
        file.write(encode(table))
        file.seek(0)
        file.write(struct.pack("<4sIQ", b"KPAK", 1, end))
    return path


def reference(name: str, paths: list[str]) -> bytes:
    return encode({"kpack_search_paths": paths, "kernel_name": name})


class Section(NamedTuple):
    address: int
    offset: int
    size: int


def sections(elf: bytes) -> dict[str, Section]:
    (table,) = struct.unpack_from("<Q", elf, 0x28)
    count, names = struct.unpack_from("<HH", elf, 0x3C)
    headers = [struct.unpack_from("<I12xQQQ", elf, table + 64 * index) for index in range(count)]
    starts = [headers[names][2] + header[0] for header in headers]
    return {elf[at : elf.index(0, at)].decode(): Section(*header[1:]) for at, header in zip(starts, headers)}


def bundles(binary: Path) -> list[dict[str, bytes]]:
    """The code objects of each translation unit, by target."""
    elf = binary.read_bytes()
    _, offset, size = sections(elf)[".hip_fatbin"]
    units = []
    for rest in elf[offset : offset + size].split(BUNDLE_MAGIC)[1:]:
        bundle, at, unit = BUNDLE_MAGIC + rest, 32, {}
        for _ in range(struct.unpack_from("<Q", bundle, 24)[0]):
            start, length, name_length = struct.unpack_from("<QQQ", bundle, at)
            name = bundle[at + 24 : at + 24 + name_length].decode()
            at += 24 + name_length
            if "gfx" in name:
                unit[name[name.index("gfx") :]] = bundle[start : start + length]
        units.append(unit)
    return units


def write_binary(original: Path, path: Path, contents: bytes) -> Path:
    """Copies a position-independent binary without its bundles. `contents` go into its section .rocm_kpack_ref."""
    elf = bytearray(original.read_bytes())
    found = sections(bytes(elf))
    code, wrappers, room = found[".hip_fatbin"], found[".hipFatBinSegment"], found[".rocm_kpack_ref"]
    assert len(contents) <= room.size
    elf[code.offset : code.offset + code.size] = bytes(code.size)
    elf[room.offset : room.offset + len(contents)] = contents
    for index in range(wrappers.size // WRAPPER_SIZE):
        struct.pack_into("<4sIQQ", elf, wrappers.offset + index * WRAPPER_SIZE, b"HIPK", 1, room.address, index)

    relocations = found[".rela.dyn"]
    for at in range(relocations.offset, relocations.offset + relocations.size, 24):
        if 0 <= struct.unpack_from("<Q", elf, at)[0] - wrappers.address < wrappers.size:
            struct.pack_into("<QQ", elf, at + 8, 8, room.address)  # R_X86_64_RELATIVE
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(elf)
    path.chmod(0o755)
    return path


def write_seeds(code: bytes, library: Path, folder: Path) -> None:
    # An ELF header alone is enough for an entry to be read, and leaves most mutations to the table.
    small: Units = {"a#0": {"gfx90a": code[:64], "gfx90a:xnack-": code[:80]}, "a#1": {"gfx11-generic": code[:64]}}
    write_archive(folder / "plain.kpack", small, compressed=False)
    write_archive(folder / "compressed.kpack", small)
    write_archive(folder / "whole.kpack", {"a#0": {"gfx90a": code}})
    (folder / "reference").write_bytes(reference("a", ["../../.kpack/a_@GFXARCH@.kpack", "/b.kpack"]))
    write_binary(library, folder / "packed.so", (folder / "reference").read_bytes())


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]).read_bytes(), Path(sys.argv[2]), Path(sys.argv[3]))
