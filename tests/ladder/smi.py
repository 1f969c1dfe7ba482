"""Compares what rocm-smi and amd-smi say of two GPUs with what HIP says of them."""

from __future__ import annotations

import ctypes
import json
import subprocess
from typing import Any

GPUS = (0, 1)
# By HSA's numbers, which HIP passes on.
LINKS = {2: "PCIE", 4: "XGMI"}
INTEGRATED = 16
hip = ctypes.CDLL("libamdhip64.so.7")


def must(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"HIP gave {status}")


def ask(*command: str) -> Any:
    return json.loads(subprocess.check_output([*command, "--json"]))


def is_apu() -> bool:
    """An APU's own memory is small. HIP offers the part of the host's that the driver lets it use, the GTT."""
    answer = ctypes.c_int()
    must(hip.hipDeviceGetAttribute(ctypes.byref(answer), INTEGRATED, GPUS[0]))
    return bool(answer.value)


def from_hip() -> dict[str, Any]:
    addresses, sizes = [], []
    address, size = ctypes.create_string_buffer(32), ctypes.c_size_t()
    for gpu in GPUS:
        must(hip.hipDeviceGetPCIBusId(address, len(address), gpu))
        must(hip.hipDeviceTotalMem(ctypes.byref(size), gpu))
        addresses.append(address.value.decode())
        sizes.append(size.value)
    link, hops = ctypes.c_uint32(), ctypes.c_uint32()
    must(hip.hipExtGetLinkTypeAndHopCount(*GPUS, ctypes.byref(link), ctypes.byref(hops)))
    return {"addresses": addresses, "memory": sizes, "link": LINKS[link.value]}


def from_rocm_smi() -> dict[str, Any]:
    memory = "GTT" if is_apu() else "VRAM"
    answer = ask("rocm-smi", "--showbus", "--showmeminfo", memory.lower(), "--showtopotype")
    cards = [answer[f"card{gpu}"] for gpu in GPUS]
    return {
        "addresses": [card["PCI Bus"].lower() for card in cards],
        "memory": [int(card[f"{memory} Total Memory (B)"]) for card in cards],
        "link": answer["system"]["(Topology) Link type between DRM devices 0 and 1"],
    }


def from_amd_smi() -> dict[str, Any]:
    cards = ask("amd-smi", "static", "--bus", "--vram")["gpu_data"]
    sizes = [card["vram"]["size"] for card in cards]
    if is_apu():
        sizes = [card["mem_usage"]["total_gtt"] for card in ask("amd-smi", "metric", "--mem-usage")["gpu_data"]]
    return {
        "addresses": [card["bus"]["bdf"] for card in cards],
        "memory": [size["value"] << 20 for size in sizes],
        "link": ask("amd-smi", "topology", "--link-type")[0]["links"][1]["link_type"],
    }


if __name__ == "__main__":
    expected = from_hip()
    for tool, facts in ("rocm-smi", from_rocm_smi()), ("amd-smi", from_amd_smi()):
        for name, value in facts.items():
            print(f"{tool}, {name} {value} for {expected[name]}: {'OK' if value == expected[name] else 'FAIL'}")
