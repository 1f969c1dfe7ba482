"""properties.py LAUNCH FLAG...: each property and attribute equals that of AMD's 6.3.3 on the same GPU and ROCr."""

import ctypes
import json
import re
import sys

from support import ROOT, finish, output_of

TYPES = ROOT / "include/hip/api/types"

# docs/building-programs.md gives the reasons.
ON_PURPOSE = r"arch|sharedMemPerMultiprocessor|unifiedAddressing|concurrentManagedAccess|managedMemory"
ON_PURPOSE += r"|gpuDirectRDMA(Supported|FlushWritesOptions)"
# In these AMD's 6.3.3 contradicts its own calls. consistent.hip checks them.
ON_PURPOSE += r"|maxBlocksPerMultiProcessor|regsPer\w+|maxRegistersPer\w+"
ON_PURPOSE += r"|maxTexture(.DMipmap|2DGather|2DLinear)"

# A capability is claimed only once its functions are built.
WAITS_FOR = {
    r"cooperativeLaunch": "hipLaunchCooperativeKernel",
    r"cooperativeMultiDevice\w+": "hipLaunchCooperativeKernelMultiDevice",
    r"directManagedMemAccessFromHost": "hipMallocManaged",
    r"memoryPoolsSupported": "hipMallocAsync",
    r"memoryPoolSupportedHandleTypes": "hipMemPoolExportToShareableHandle",
    r"max(Texture|Surface)\w+|imageSupport": "hipCreateTextureObject",
    r"virtualMemoryManagementSupported": "hipMemCreate",
    r"canUseStreamWaitValue": "hipStreamWaitValue32",
}


def properties_type():
    """The struct, from our header. layouts.py shows that to be AMD's layout."""
    text = re.sub(r"/\*.*?\*/", "", (TYPES / "device.h").read_text(), flags=re.S)
    body = re.search(r"struct hipDeviceProp_tR0600 \{(.*?)\}", text, re.S)[1]
    kinds = {"char": ctypes.c_char, "size_t": ctypes.c_size_t, "hipUUID": ctypes.c_char * 16}
    fields = []
    for kind, names in re.findall(r"(\w+) ([^;]+);", body):
        for pointer, name, count in re.findall(r"(\*?)(\w+)(?:\[(\d+)\])?", names):
            element = ctypes.c_void_p if pointer else kinds.get(kind, ctypes.c_int)
            fields.append((name, element * int(count) if count else element))
    return type("Properties", (ctypes.Structure,), {"_fields_": fields})


def probe():
    library = ctypes.CDLL("libamdhip64.so.6")
    library.amd_dbgapi_get_build_name.restype = ctypes.c_char_p
    properties = properties_type()()
    assert library.hipGetDevicePropertiesR0600(ctypes.byref(properties), 0) == 0

    values = {}
    for name, _ in properties._fields_:
        value = getattr(properties, name)
        values[name] = (
            bool(value) if name.startswith("hdp") else list(value) if isinstance(value, ctypes.Array) else str(value)
        )
    for name, number in re.findall(r"hipDeviceAttribute(\w+) = (\d+)", (TYPES / "attributes.h").read_text()):
        value = ctypes.c_int64()
        if library.hipDeviceGetAttribute(ctypes.byref(value), int(number), 0) == 0:
            values[name] = bool(value.value) if name.startswith("Hdp") else value.value
    print(json.dumps([library.amd_dbgapi_get_build_name().startswith(b"libhip"), values]))


def compare(launch, *flags):
    def values_on(*runtime):
        return json.loads(output_of(launch, "--virtual", *runtime, *flags, "--", sys.executable, __file__, "--probe"))

    (is_libhip, ours), (is_libhip_too, theirs) = values_on("--rocr", "6"), values_on("--stock", "6")
    unbuilt = re.findall(r"^(\w+) .* unsupported", (ROOT / "src/api/entrypoints.txt").read_text(), re.M)
    excused = re.compile("|".join([ON_PURPOSE, *(names for names, need in WAITS_FOR.items() if need in unbuilt)]), re.I)
    compared = [name for name in theirs if not excused.fullmatch(name)]
    problems = [
        f"{name}: ours is {ours.get(name)}, AMD's {theirs[name]}" for name in compared if ours.get(name) != theirs[name]
    ]
    if not is_libhip or is_libhip_too or len(compared) < 100:
        problems.append("the wrong library was loaded, or it gave too few values")
    finish(problems, f"{len(compared)} of {len(theirs)} values compared")


if sys.argv[1] == "--probe":
    probe()
else:
    compare(*sys.argv[1:])
