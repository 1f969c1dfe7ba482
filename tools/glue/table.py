"""Reads the table of entry points."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .effects import initializer
from .files import ROOT

TABLE = ROOT / "src/api/entrypoints.txt"
DROPINS = ("5", "6", "7")
LIBRARIES = (*DROPINS, "libhip")
SWITCHES = {"unsupported", "2016", "noinit", "keep_error", "ungated", "rtc", "unsafe"}
SETTINGS = {"fail=", "spt=", "async=", "as=", "impl=", "impl5=", "impl6=", "impl7="}


class TableError(Exception):
    pass


@dataclass(frozen=True)
class Row:
    name: str
    section: str
    node: str
    libraries: tuple[str, ...]
    number: str
    slots: tuple[str, ...]
    effect: str  # as the table spells it; "-" if it is not known
    flags: dict[str, str]

    @property
    def built(self) -> bool:
        return "unsupported" not in self.flags

    @property
    def shim(self) -> str:
        """The function whose shim and prototype this row uses."""
        return self.flags.get("as", self.name)

    def local_function(self, library: str) -> str | None:
        """A drop-in inherits what a newer one does differently from the core, unless it has a function of its own."""
        keys = [f"impl{soname}" for soname in DROPINS[DROPINS.index(library) :]] if library in DROPINS else []
        return next((self.flags[key] for key in (*keys, "impl") if key in self.flags), None)

    def symbols(self) -> list[tuple[str, str]]:
        twins = [(f"{self.name}_spt", self.flags["spt"])] if "spt" in self.flags else []
        return [(self.name, self.node), *twins]


def parse_row(line: str, section: str) -> Row:
    name, node, libraries, number, slots, *words = line.split()
    effect = words.pop(0) if words else "-"
    flags = {}
    for key, equals, value in (word.partition("=") for word in words):
        if key + equals not in SWITCHES | SETTINGS:
            raise ValueError(f"unknown flag {key}")
        flags[key] = value
    exporters = LIBRARIES if libraries == "all" else tuple(libraries.split(","))
    row = Row(name, section, node, exporters, number, () if slots == "-" else tuple(slots.split(",")), effect, flags)
    if effect != "-" or not flags.keys() & {"unsupported", "as"}:
        initializer(effect)
    if not set(row.libraries) <= set(LIBRARIES):
        raise ValueError(f"unknown library in {libraries}")
    return row


def read_table() -> list[Row]:
    rows: dict[str, Row] = {}
    section = ""
    for number, line in enumerate(TABLE.read_text().splitlines(), 1):
        if line.startswith("["):
            section = line.strip("[]")
        elif line.strip() and not line.startswith("#"):
            try:
                row = parse_row(line, section)
                if row.name in rows:
                    raise ValueError(f"{row.name} has a row already")
                if "as" in row.flags:
                    inherited = {
                        key: value for key, value in rows[row.shim].flags.items() if key not in ("spt", "2016")
                    }
                    named = rows[row.shim]
                    row = replace(row, slots=named.slots[:1], effect=named.effect, flags={**inherited, **row.flags})
            except (ValueError, KeyError) as error:
                raise TableError(f"{TABLE}:{number}: bad row: {error}") from error
            rows[row.name] = row
    return list(rows.values())
