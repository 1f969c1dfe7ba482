#!/usr/bin/env python3
"""Generates the glue between the exported symbols and the shims, from src/api/entrypoints.txt and the headers."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from glue.coverage import PAGE, check_tested, page
from glue.files import write_depfile, write_if_changed
from glue.headers import HEADERS, Headers
from glue.hooks import adapter_source, core_source, shims_header
from glue.shorthands import NODES, SHORTHANDS, shorthands_source
from glue.table import LIBRARIES, TABLE, TableError, read_table
from glue.wrappers import Layer, core_wrappers, version_script

GENERATOR = sorted(Path(__file__).resolve().parent.glob("glue/*.py"))


def write_sources(folder: Path) -> None:
    rows, headers = read_table(), Headers()
    write_if_changed(folder / "shims.h", shims_header(rows, headers))
    write_if_changed(folder / "slow_paths.c", core_source(rows, headers) + core_wrappers(rows, headers))
    write_if_changed(folder / "shorthands.c", shorthands_source(headers))
    for library in LIBRARIES:
        exported = [row for row in rows if library in row.libraries]
        write_if_changed(folder / f"entries_{library}.c", Layer(library, exported, rows, headers).source())
        write_if_changed(folder / f"exports_{library}.map", version_script(exported, library))
    write_depfile(folder / "shims.d", folder / "shims.h", [TABLE, SHORTHANDS, NODES, *HEADERS, *GENERATOR])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("sources", help="write the C and the version scripts").add_argument("folder", type=Path)
    commands.add_parser("adapter", help="write the checker's hooks for AMD's runtime").add_argument("file", type=Path)
    commands.add_parser("docs", help="bring docs/api.md up to date").add_argument("--check", action="store_true")
    commands.add_parser("tested", help="fail if a function has no test").add_argument("stamp", type=Path)
    options = parser.parse_args()

    try:
        if options.command == "sources":
            write_sources(options.folder)
        elif options.command == "adapter":
            write_if_changed(options.file, adapter_source(read_table(), Headers()))
            write_depfile(options.file.with_suffix(".d"), options.file, [TABLE, *HEADERS, *GENERATOR])
        elif options.command == "tested":
            check_tested(options.stamp)
        elif not options.check:
            write_if_changed(PAGE, page(read_table()))
        elif PAGE.read_text() != page(read_table()):
            raise TableError("docs/api.md is out of date: run tools/gen_api.py docs")
    except TableError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
