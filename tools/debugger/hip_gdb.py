"""gdb's side of hip-run --debug: it loads the symbols of kernels, and adds the `gpu` commands.

stage.h explains the scheme, and defines the layouts that are read here.
"""

from __future__ import annotations

import atexit
import hashlib
import itertools
import mmap
import os
import re
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gdb  # type: ignore[import]

Index = tuple[int, ...]

AREA_START = 0x2000_0000_0000
AREA_END = AREA_START + (1 << 40)
STAGE_ADDRESS = AREA_START + (2 << 32)
CODE_START = AREA_START + (3 << 32)
CODE_ALIGNMENT = 1 << 24
EVENT_START, EVENT_LOAD, EVENT_UNLOAD = 1, 2, 3
ANY: Index = (2**64 - 1,) * 3
CONTROL_FIELDS = [
    *("event", "image", "image_size", "offset", "attached"),
    *("host_thread", "waves", "wave", "lane", "frame_word"),
    *("stopped", "skip_wave", "keeps_focus", "halt", *["only_block"] * 3, *["only_thread"] * 3),
    "running_kernels",
]
PART_LAUNCH, PART_THREAD_INDEX, PART_COUNT = 5, 6, 7
HEADER_FOLDERS = "hip/device/|hip/amd_detail/"
# The header of an x86-64 program that holds nothing.
EMPTY_ELF = struct.pack("16sHHI28xH10x", b"\x7fELF\x02\x01\x01", 2, 62, 1, 64)
AGENT = "libhip-debug.so"
CONVERTER = Path(__file__).with_name("hip-debug-symbols")
PROGRAM_ENVIRONMENT = "HIP_DEBUG_PROGRAM_"


# ---- The debugged process's memory ----


def read(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size))


def write(address: int, data: bytes) -> None:
    gdb.selected_inferior().write_memory(address, data)


def read_numbers(address: int, layout: str) -> tuple[int, ...]:
    return struct.unpack(layout, read(address, struct.calcsize(layout)))


def control(field: str) -> int:
    return read_numbers(STAGE_ADDRESS + 8 * CONTROL_FIELDS.index(field), "Q")[0]


def set_control(field: str, *values: int) -> None:
    write(STAGE_ADDRESS + 8 * CONTROL_FIELDS.index(field), struct.pack(f"{len(values)}Q", *values))


# ---- Symbol files ----


@dataclass
class Section:
    address: int
    offset: int
    size: int


def sections_of(elf: bytes | mmap.mmap) -> dict[str, Section]:
    """Empty for what is not a 64-bit ELF file."""
    try:
        magic, table, count, names_index = struct.unpack_from("5s35xQ12xHH", elf)
        headers = [struct.unpack_from("I12xQQQ", elf, table + 64 * i) for i in range(count * (magic == b"\x7fELF\x02"))]
        names = elf[headers[names_index][2] : sum(headers[names_index][2:])]
        return {names[name : names.index(0, name)].decode("latin-1"): Section(*rest) for name, *rest in headers}
    except (struct.error, IndexError, ValueError):
        return {}


def quote(path: Path) -> str:
    return re.sub(r"(\W)", r"\\\1", str(path))


@dataclass
class SymbolFile:
    digest: bytes
    offset: int
    slots_address: int
    slots: bytes
    program: str | None  # The host's file that it came from, if it was loaded before the code object was.
    is_in_use: bool = False


class Symbols:
    """The symbol files that gdb has. They stay from run to run, so that breakpoints keep their places."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="hip-debug-"))
        atexit.register(shutil.rmtree, self.folder, ignore_errors=True)
        self.files: list[SymbolFile] = []
        self.next_offset = CODE_START
        self.read_programs: dict[str, int] = {}

    def convert(self, code: bytes) -> list[Path]:
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        source = self.folder / "input"
        source.write_bytes(code)
        result = subprocess.run([CONVERTER, source, folder], stdin=subprocess.DEVNULL, capture_output=True, check=False)
        gdb.write(result.stderr.decode(errors="replace"), gdb.STDERR)
        source.unlink()
        return sorted(folder.iterdir()) if result.returncode == 0 else []

    def add(self, path: Path, program: str | None) -> SymbolFile:
        elf = path.read_bytes()
        sections = sections_of(elf)
        text = sections[".text"]
        offset = self.next_offset
        self.next_offset += (max(s.address + s.size for s in sections.values()) // CODE_ALIGNMENT + 1) * CODE_ALIGNMENT
        if self.next_offset > AREA_END:
            raise gdb.GdbError("hip-debug: the code objects loaded so far take more than 1 TiB")

        slots = elf[text.offset : text.offset + text.size]
        file = SymbolFile(hashlib.sha256(elf).digest(), offset, offset + text.address, slots, program)
        self.files.append(file)
        if session.is_attached:
            write(file.slots_address, file.slots)
        gdb.execute(f"add-symbol-file {quote(path)} -o {offset:#x}", to_string=True)
        return file

    def reinsert_breakpoints(self) -> None:
        """At a program's start the slots had no memory, so gdb gave up their breakpoints. New symbols make it retry."""
        path = self.folder / "empty"
        path.write_bytes(EMPTY_ELF)
        gdb.execute(f"add-symbol-file {quote(path)}", to_string=True)
        gdb.execute(f"remove-symbol-file {quote(path)}", to_string=True)

    def read_program(self, path: str) -> None:
        """Loads a program's kernels ahead of time. gdb would move a breakpoint in one to the next host code."""
        try:
            with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as elf:
                changed = os.fstat(file.fileno()).st_mtime_ns
                sections = sections_of(elf)
                bundles = sections.get(".hip_fatbin")
                if not bundles or ".debug_info" not in sections or self.read_programs.get(path) == changed:
                    return
                code = elf[bundles.offset : bundles.offset + bundles.size]
        except (OSError, ValueError):
            return
        self.read_programs[path] = changed
        outdated = [file for file in self.files if file.program == path]
        for converted in self.convert(code):
            self.add(converted, path)
        for old in outdated:
            self.files.remove(old)
            gdb.execute(f"remove-symbol-file -a {old.slots_address:#x}", to_string=True)

    def load(self, code: bytes) -> int:
        """The offset of the symbol file for a code object that is being loaded, or 0."""
        for path in self.convert(code) if ".debug_info" in sections_of(code) else []:
            digest = hashlib.sha256(path.read_bytes()).digest()
            known = next((file for file in self.files if file.digest == digest and not file.is_in_use), None)
            if known:
                path.unlink()
            file = known or self.add(path, None)
            file.is_in_use = True
            return file.offset
        return 0


# ---- Waves and threads ----


class Wave:
    """A struct stage_wave."""

    def __init__(self, address: int) -> None:
        numbers = read_numbers(address, f"{7 + 5 * PART_COUNT + 2 * 64}Q")
        self.address = address
        self.next, self.launch, self.kernel, self.block_count, self.live, self.active, self.is_at_barrier = numbers[:7]
        self.copies = [numbers[7 + 5 * i : 12 + 5 * i] for i in range(PART_COUNT)]
        self.places = numbers[7 + 5 * PART_COUNT :]
        launch = read_numbers(self.copies[PART_LAUNCH][0], "9I")
        self.block, self.block_size, self.grid_size = launch[:3], launch[3:6], launch[6:]
        self.indices = read_numbers(self.copies[PART_THREAD_INDEX][0], f"{3 * 64}I")

    def threads(self) -> list[Thread]:
        return [Thread(self, lane) for lane in range(64) if self.live >> lane & 1]


@dataclass
class Thread:
    wave: Wave
    lane: int

    @property
    def index(self) -> Index:
        return self.wave.indices[3 * self.lane : 3 * self.lane + 3]

    @property
    def slot(self) -> int:
        return self.wave.places[2 * self.lane]

    @property
    def state(self) -> str:
        if not self.wave.active >> self.lane & 1:
            return "inactive"
        return "at a barrier" if self.wave.is_at_barrier else "active"

    def __str__(self) -> str:
        return f"block {spell(self.wave.block)}, thread {spell(self.index)}"

    def copy(self, to_stage: bool) -> None:
        for start, lane_step, word_step, staged, words in filter(lambda copy: copy[4], self.wave.copies):
            own = start + self.lane * lane_step
            rows = bytearray(read(own, (words - 1) * word_step + 4))
            column = memoryview(rows).cast("I")[:: word_step // 4]
            if to_stage:
                write(staged, column.tobytes())
            else:
                column[:] = memoryview(read(staged, 4 * words)).cast("I")
                write(own, bytes(rows))


def spell(index: Index) -> str:
    return "({},{},{})".format(*index)


def is_in_slot() -> bool:
    return session.is_attached and CODE_START <= int(gdb.newest_frame().pc()) < AREA_END


def current_thread() -> Thread:
    """The focus. It also selects the host thread that stands for it."""
    previous = gdb.selected_thread()
    for thread in gdb.selected_inferior().threads() if session.is_attached else []:
        if thread.ptid[1] == control("host_thread"):
            if thread != previous:
                thread.switch()
            if is_in_slot():
                return Thread(Wave(control("wave")), control("lane"))
            previous.switch()
    raise gdb.GdbError('The program is not stopped in a kernel. Set a breakpoint in one, or use "gpu halt".')


def resident_waves() -> Iterator[Wave]:
    address = control("waves")
    while address:
        wave = Wave(address)
        address = wave.next
        yield wave


def switch_to(thread: Thread) -> None:
    current_thread().copy(to_stage=False)
    thread.copy(to_stage=True)
    set_control("wave", thread.wave.address, thread.lane)
    frame = thread.wave.places[2 * thread.lane + 1]
    write(control("frame_word"), struct.pack("Q", frame))
    frame_base, _, stack_base = read_numbers(frame, "3Q")
    for register, value in ("rip", thread.slot), ("rbp", frame_base), ("r15", stack_base):
        gdb.newest_frame().select()
        gdb.execute(f"set var ${register} = {value:#x}")
    gdb.newest_frame().select()
    session.announced = str(thread)


def function_at(slot: int) -> str:
    block = gdb.block_for_pc(slot)
    while block and block.superblock and not block.superblock.is_static:
        block = block.superblock
    return str(block.function.print_name) if block and block.function else "??"


def line_at(slot: int) -> str:
    """Within an inlined function of HIP's headers, it is the line of the call."""
    place = gdb.find_pc_line(slot)
    block = gdb.block_for_pc(slot)
    while place.symtab and re.search(HEADER_FOLDERS, place.symtab.filename) and not block.superblock.is_static:
        place = block.function or place
        block = block.superblock
    return f"{place.symtab.filename}:{place.line}" if place.symtab and place.line else function_at(slot)


# ---- Events ----


class Session:
    def __init__(self) -> None:
        self.symbols = Symbols()
        self.is_attached = False
        self.has_notifier = False
        self.only = (ANY, ANY)
        self.halts = False
        self.announced = ""
        self.stops = 0

    def send_wishes(self) -> None:
        if self.is_attached:
            set_control("only_block", *self.only[0], *self.only[1])
            set_control("halt", self.halts)

    def keep_focus(self) -> None:
        if self.is_attached:
            set_control("keeps_focus", 1)

    def on_notification(self) -> None:
        event = control("event")
        if event == EVENT_START:
            self.is_attached = True
            set_control("attached", 1)
            for file in self.symbols.files:
                file.is_in_use = False
                write(file.slots_address, file.slots)
            self.send_wishes()
            self.symbols.reinsert_breakpoints()
        elif event == EVENT_LOAD:
            set_control("offset", self.symbols.load(read(control("image"), control("image_size"))))
        elif event == EVENT_UNLOAD:
            for file in self.symbols.files:
                file.is_in_use &= file.offset != control("offset")

    def on_new_objfile(self, event: Any) -> None:
        path = event.new_objfile.filename or ""
        if os.path.basename(path) == AGENT and not self.has_notifier:
            self.has_notifier = True
            Notifier("hip_debug_notify", internal=True)
        elif not path.startswith(str(self.symbols.folder)):
            self.symbols.read_program(path)

    def on_new_thread(self, event: Any) -> None:
        process, thread, _ = event.inferior_thread.ptid
        if process == thread:
            self.is_attached = False

    def on_exit(self, _: Any) -> None:
        self.is_attached = False

    def on_stop(self, event: Any) -> None:
        if not self.is_attached:
            return
        self.stops += 1
        set_control("stopped", 1)
        self.halts = bool(control("halt"))  # The agent clears it when it has halted.
        if not is_in_slot():
            if getattr(event, "stop_signal", None) == "SIGINT" and control("running_kernels"):
                gdb.write('[A kernel is running. "gpu halt" and then "continue" stop in it.]\n')
            return
        points = [point for point in getattr(event, "breakpoints", []) if point.is_valid()]
        thread = Thread(Wave(control("wave")), control("lane"))
        here = [p for p in gdb.breakpoints() if p.enabled and any(at.address == thread.slot for at in p.locations)]
        set_control("skip_wave", not any(point.condition or point.commands for point in here))
        is_news = str(thread) != self.announced or isinstance(event, (gdb.BreakpointEvent, gdb.SignalEvent))
        if is_news and not any(point.silent for point in points):
            gdb.write(f"[GPU {thread}]\n")
        self.announced = str(thread)


class Notifier(gdb.Breakpoint):  # type: ignore[misc]
    def stop(self) -> bool:
        session.on_notification()
        return False


# ---- Commands ----


def command(name: str, prefix: bool = False) -> Callable[[Callable[[str], None]], None]:
    """Makes a command of a function. The function's docstring is the command's help."""

    def register(function: Callable[[str], None]) -> None:
        members = {"__doc__": function.__doc__, "invoke": lambda _self, argument, _from_tty: function(argument.strip())}
        kind = gdb.COMMAND_STATUS if name.startswith("info") else gdb.COMMAND_RUNNING
        type("Command", (gdb.Command,), members)(name, kind, gdb.COMPLETE_NONE, prefix)

    return register


def parse_choice(text: str) -> dict[str, Index]:
    """Reads "block 3 thread (1,2)". Coordinates that are left out are 0."""
    choice: dict[str, Index] = {}
    rest = text
    while rest:
        part = re.match(r"(block|thread)\s*\(?\s*(\d{1,10}(?:\s*,\s*\d{1,10}){0,2})\s*\)?[\s,]*", rest, re.ASCII)
        if not part or part[1] in choice:
            raise gdb.GdbError(f'Expected "block X,Y,Z", "thread X,Y,Z" or both, not "{text}". Y and Z are optional.')
        choice[part[1]] = (*map(int, part[2].split(",")), 0, 0)[:3]
        rest = rest[part.end() :]
    return choice


def choose(text: str) -> None:
    current = current_thread()
    choice = parse_choice(text)
    block, index = choice.get("block", current.wave.block), choice.get("thread", current.index)
    for name, wanted, size in ("block", block, current.wave.grid_size), ("thread", index, current.wave.block_size):
        if any(coordinate >= limit for coordinate, limit in zip(wanted, size)):
            raise gdb.GdbError(f"There is no {name} {spell(wanted)}: the launch has {spell(size)}.")
    for wave in resident_waves():
        for thread in wave.threads() if (wave.launch, wave.block) == (current.wave.launch, block) else []:
            if thread.index == index:
                switch_to(thread)
                gdb.write(f"[GPU {thread}{'' if thread.state == 'active' else ', ' + thread.state}]\n")
                gdb.execute("frame")
                return
    raise gdb.GdbError(
        f"Block {spell(block)}, thread {spell(index)} has ended or has not started. "
        f'"gpu only block {spell(block)} thread {spell(index)}" makes breakpoints wait for it.'
    )


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        gdb.write("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() + "\n")


@command("gpu", prefix=True)
def show_focus(argument: str) -> None:
    """Show or choose the GPU thread that gdb looks at."""
    if argument:
        raise gdb.GdbError(f'Undefined gpu command: "{argument}". Try "help gpu".')
    gdb.write(f"[GPU {current_thread()}]\n")


@command("gpu thread")
def choose_thread(argument: str) -> None:
    """Switch to another thread of the block.\nUsage: gpu thread X[,Y[,Z]]"""
    choose(f"thread {argument}")


@command("gpu block")
def choose_block(argument: str) -> None:
    """Switch to another block of the kernel.\nUsage: gpu block X[,Y[,Z]] [thread X[,Y[,Z]]]"""
    choose(f"block {argument}")


@command("gpu each")
def for_each_thread(argument: str) -> None:
    """Run a command in each thread of the block.\nUsage: gpu each COMMAND"""
    if not argument:
        raise gdb.GdbError("Usage: gpu each COMMAND")
    current = current_thread()
    block = (current.wave.launch, current.wave.block)
    stops = session.stops
    try:
        for thread in [t for wave in resident_waves() if (wave.launch, wave.block) == block for t in wave.threads()]:
            switch_to(thread)
            try:
                output = gdb.execute(argument, to_string=True)
            except gdb.error as error:
                output = str(error)
            if session.stops != stops or not session.is_attached:
                raise gdb.GdbError('"gpu each" has stopped, because its command ran the program.')
            gdb.write(f"thread {spell(thread.index)}: {output.rstrip()}\n")
    except KeyboardInterrupt:
        gdb.write("Interrupted.\n")
    switch_to(current)


@command("gpu only")
def set_filter(argument: str) -> None:
    """Let breakpoints in kernels see only one block or thread. With no argument, they see all again.
Usage: gpu only [block X[,Y[,Z]]] [thread X[,Y[,Z]]]"""  # fmt: skip
    choice = parse_choice(argument)
    session.only = (choice.get("block", ANY), choice.get("thread", ANY))
    session.send_wishes()


@command("gpu halt")
def halt(_: str) -> None:
    """Stop at the next instruction of any kernel, once the program runs."""
    session.halts = True
    session.send_wishes()


@command("info gpu", prefix=True)
def list_kernels(argument: str) -> None:
    """List the running kernels."""
    if argument not in ("", "kernels"):
        raise gdb.GdbError(f'Undefined info gpu command: "{argument}". Try "help info gpu".')
    current = current_thread()
    rows = [("", "Launch", "Grid", "Block size", "Resident blocks", "Kernel")]
    for launch, group in itertools.groupby(sorted(resident_waves(), key=lambda w: w.launch), lambda w: w.launch):
        waves = list(group)
        first = waves[0]
        blocks = f"{len({wave.block for wave in waves})} of {first.block_count}"
        mark = "*" * (launch == current.wave.launch)
        rows.append(
            (mark, str(launch), spell(first.grid_size), spell(first.block_size), blocks, function_at(first.kernel))
        )
    print_table(rows)


@command("info gpu blocks")
def list_blocks(_: str) -> None:
    """List the resident blocks, and the lines at which their waves are."""
    current = current_thread()
    rows = [("", "Launch", "Block", "Waves", "At")]
    for (launch, block), group in itertools.groupby(resident_waves(), lambda wave: (wave.launch, wave.block)):
        waves = list(group)
        lines = dict.fromkeys(line_at(max(w.threads(), key=lambda t: t.state != "inactive").slot) for w in waves)
        mark = "*" * ((launch, block) == (current.wave.launch, current.wave.block))
        rows.append((mark, str(launch), spell(block), str(len(waves)), ", ".join(lines)))
    print_table(rows)


@command("info gpu threads")
def list_threads(argument: str) -> None:
    """List the threads of the block, or with "all" those of every resident block: a row for each part of a wave."""
    if argument not in ("", "all"):
        raise gdb.GdbError("Usage: info gpu threads [all]")
    current = current_thread()
    rows = [("", "Block", "Threads", "First", "Last", "State", "At")]
    for wave in resident_waves():
        if not argument and (wave.launch, wave.block) != (current.wave.launch, current.wave.block):
            continue
        parts: dict[tuple[str, int], list[Thread]] = {}
        for thread in wave.threads():
            parts.setdefault((thread.state, thread.slot), []).append(thread)
        for (state, slot), part in parts.items():
            mark = "*" * (wave.address == current.wave.address and any(t.lane == current.lane for t in part))
            first, last = spell(part[0].index), spell(part[-1].index)
            rows.append((mark, spell(wave.block), str(len(part)), first, last, state, line_at(slot)))
    print_table(rows)


def start() -> None:
    # hip-run keeps the program's libraries out of gdb itself, by passing the loader's variables under other names.
    for name, value in os.environ.items():
        if name.startswith(PROGRAM_ENVIRONMENT):
            gdb.execute(f"set environment {name.removeprefix(PROGRAM_ENVIRONMENT)}={value}")
            gdb.execute(f"unset environment {name}")
    gdb.execute("set print thread-events off")
    gdb.execute("set unwindonsignal on")
    for folder in HEADER_FOLDERS.split("|"):
        gdb.execute(f"skip -gfile {folder}*", to_string=True)
    # The agent cannot tell the breakpoints of these two commands from the user's.
    for name in "advance", "until":
        gdb.execute(f'define hook-{name}\npython __import__("hip_gdb").session.keep_focus()\nend')
    gdb.events.new_objfile.connect(session.on_new_objfile)
    gdb.events.new_thread.connect(session.on_new_thread)
    gdb.events.exited.connect(session.on_exit)
    gdb.events.stop.connect(session.on_stop)


session = Session()
start()
