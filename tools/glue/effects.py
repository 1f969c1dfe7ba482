"""The effects that a row of the table can state, and the `struct effect` of src/ctx/core/observation.h for each."""

from __future__ import annotations

import re

ROW = ".height = 1, .depth = 1"
VOLUME = "{.address = $1.ptr, .pitch = $1.pitch, .slice = $1.pitch * $1.ysize}"

# The name in the table, the kind of effect, and its members. $1, $2 and so on are the operands in the table.
EFFECTS = {
    "none": ("NONE", ""),
    "query": ("QUERY", ""),
    "read_error": ("READ_ERROR", ""),
    "create_stream": ("CREATE_STREAM", ".output = $1, .flags = $2"),
    "destroy_stream": ("DESTROY_STREAM", ".stream = $1"),
    "import_event": ("IMPORT_EVENT", ".output = $1"),
    "destroy_event": ("DESTROY_EVENT", ".event = $1"),
    "record": ("RECORD", ".event = $1, .stream = $2"),
    "wait_event": ("WAIT_EVENT", ".event = $1, .stream = $2"),
    "wait_outside": ("WAIT_OUTSIDE", ".stream = $1"),
    "sync_stream": ("SYNC_STREAM", ".stream = $1"),
    "sync_event": ("SYNC_EVENTS", ".event = $1"),
    "sync_events": ("SYNC_EVENTS", ".event = $1, .stop = $2"),
    "sync_device": ("SYNC_DEVICE", ""),
    "reset": ("RESET", ".device = $1"),
    "host_function": ("HOST_FUNCTION", ".function = &$1, .data = &$2, .stream = $3"),
    "callback": ("HOST_FUNCTION", ".callback = &$1, .data = &$2, .stream = $3"),
    "wait_value": ("WAIT_VALUE", ".address = $1, .size = $2, .stream = $3"),
    "write_value": ("WRITE_VALUE", ".address = $1, .size = $2, .stream = $3"),
    "batch_values": ("BATCH_VALUES", ".list = $1, .count = $2, .stream = $3"),
    "launch": ("LAUNCH", ".stream = $1"),
    "launch_between": ("LAUNCH", ".event = $1, .stop = $2, .stream = $3"),
    "launch_described": ("LAUNCH", ".stream = $1 ? $1->$2 : NULL"),
    "configure": ("CONFIGURE", ".stream = $1"),
    "launch_configured": ("LAUNCH_CONFIGURED", ""),
    "launch_many": ("LAUNCH_MANY", ".list = $1 ? &$1->$2 : NULL, .size = sizeof(*$1), .count = $3, .flags = $4"),
    "launch_graph": ("LAUNCH_GRAPH", ".address = $1, .stream = $2"),
    "destroy_graph": ("DESTROY_GRAPH", ".address = $1"),
    "allocate_device": ("ALLOCATE_DEVICE", ".output = $1, .size = $2, .flags = $3"),
    "allocate_rows": ("ALLOCATE_DEVICE", ".output = $1, .amount = $2, .size = $3, .height = $4"),
    "allocate_volume": (
        "ALLOCATE_DEVICE",
        ".output = $1, .amount = $1 ? &$1->pitch : NULL, .size = $2.width, .height = $2.height * $2.depth",
    ),
    "allocate_pinned": ("ALLOCATE_PINNED", ".output = $1, .size = $2"),
    "allocate_managed": ("ALLOCATE_MANAGED", ".output = $1, .size = $2"),
    "allocate_async": ("ALLOCATE_ASYNC", ".output = $1, .amount = &$2, .stream = $3"),
    "free": ("FREE", ".address = $1"),
    "free_async": ("FREE_ASYNC", ".address = $1, .stream = $2"),
    "register": ("REGISTER", ".address = $1, .size = $2"),
    "unregister": ("UNREGISTER", ".address = $1"),
    "export": ("EXPORT", ".address = $1"),
    "import": ("IMPORT", ".output = $1"),
    "map": ("MAP", ".address = $1, .size = $2"),
    "unmap": ("UNMAP", ".address = $1, .size = $2"),
    "copy_peer": (
        "TRANSFER",
        f".to = {{.address = $1, .device = &$2}}, .from = {{.address = $3, .device = &$4}}, "
        f".size = $5, {ROW}, .waits = WAITS_AS_ASYNC",
    ),
    "copy_3d_peer": (
        "TRANSFER_IN_PARTS",
        ".to.device = $1 ? &$1->dstDevice : NULL, .from.device = $1 ? &$1->srcDevice : NULL, .waits = WAITS_AS_ASYNC",
    ),
    "copy_and_wait": (
        "TRANSFER",
        f".to.address = $1, .from.address = $2, .size = $3, {ROW}, .stream = $4, .waits = WAITS_ALWAYS",
    ),
}

# Each of these is on the null stream, and waits as hipMemcpy does. NAME_async takes a stream as its last operand.
TRANSFERS = {
    "copy": ("TRANSFER", f".to.address = $1, .from.address = $2, .size = $3, {ROW}"),
    "copy_kind": (
        "TRANSFER",
        f".to.address = $1, .from.address = $2, .size = $3, {ROW}, .host_to_host = $4 == hipMemcpyHostToHost",
    ),
    "copy_to_symbol": (
        "TRANSFER",
        f".to = {{.address = (void *)$2, .symbol = $1}}, .from.address = $3, .size = $4, {ROW}",
    ),
    "copy_from_symbol": (
        "TRANSFER",
        f".to.address = $1, .from = {{.address = (void *)$3, .symbol = $2}}, .size = $4, {ROW}",
    ),
    "copy_rows": (
        "TRANSFER",
        ".to = {.address = $1, .pitch = $2}, .from = {.address = $3, .pitch = $4}, "
        ".size = $5, .height = $6, .depth = 1, "
        ".host_to_host = $7 == hipMemcpyHostToHost",
    ),
    "copy_3d": ("TRANSFER_IN_PARTS", ".list = $1"),
    "copy_parts": ("TRANSFER_IN_PARTS", ".list = NULL"),
    "fill": ("TRANSFER", f".to.address = $1, .size = $2, {ROW}"),
    "fill_rows": ("TRANSFER", ".to = {.address = $1, .pitch = $2}, .size = $3, .height = $4, .depth = 1"),
    "fill_volume": ("TRANSFER", f".to = {VOLUME}, .size = $2.width, .height = $2.height, .depth = $2.depth"),
}


def operand_count(members: str) -> int:
    return max(map(int, re.findall(r"\$(\d)", members)), default=0)


for _name, (_kind, _members) in TRANSFERS.items():
    EFFECTS[_name] = (_kind, f"{_members}, .waits = WAITS_AS_BLOCKING")
    EFFECTS[f"{_name}_async"] = (
        _kind,
        f"{_members}, .stream = ${operand_count(_members) + 1}, .waits = WAITS_AS_ASYNC",
    )


def initializer(effect: str) -> str:
    """The C for an effect as the table spells it: a name, or a name and operands in brackets."""
    spelled = re.fullmatch(r"(\w+)(?:\((.+)\))?", effect)
    if not spelled or spelled[1] not in EFFECTS:
        raise ValueError(f"{effect} is not an effect; tools/glue/effects.py lists them")
    kind, members = EFFECTS[spelled[1]]
    operands = spelled[2].split(",") if spelled[2] else []
    if len(operands) != operand_count(members):
        raise ValueError(f"the effect {spelled[1]} takes {operand_count(members)} operands")
    members = re.sub(r"\$(\d)", lambda number: operands[int(number[1]) - 1], members)
    return f"{{.kind = EFFECT_{kind}{', ' if members else ''}{members}}}"
