"""layouts.py CLANG 5|6|7 INCLUDE: sizes, offsets, numbers and prototypes equal those of AMD's headers in INCLUDE.

The list of things to compare comes from AMD's headers, so whatever ours lack is a failure too.
"""

import json
import re
import sys
import tempfile
from pathlib import Path

from support import ROOT, finish, output_of, require

# Not types or numbers of the binary interface.
IGNORED = r"HIP_INCLUDE_\w+|HIP_VERSION\w*|hip\w+_spt"
# These mark the end of an enum, which moves with each release.
IGNORED += r"|hipErrorTbd|hipFuncAttributeMax|hipLaunchAttributeMax"

# Both take a source that is not const, which ours accepts too.
SAME_BINARY = {"hipMemcpyHtoD", "hipMemcpyHtoDAsync"}

# What libamdhip64.so.5 uses in place of our own.
RENAMED_IN_5 = {
    "hipDeviceProp_t": "hipDeviceProp_tR0000",
    "hipGetDeviceProperties": "hipGetDevicePropertiesR0000",
    "hipChooseDevice": "hipChooseDeviceR0000",
    "HIP_MEMCPY3D": "struct abi5_copy_3d",
    "hipMemAllocationProp": "struct abi5_allocation_properties",
    "hipDrvMemcpy3D": "abi5_copy_3d",
    "hipDrvMemcpy3DAsync": "abi5_copy_3d_async",
    "hipMemoryTypeHost": "ABI5_MEMORY_HOST",
    "hipMemoryTypeDevice": "ABI5_MEMORY_DEVICE",
    "hipMemoryTypeArray": "ABI5_MEMORY_ARRAY",
    "hipMemoryTypeUnified": "ABI5_MEMORY_UNIFIED",
    "hipDeviceLmemResizeToMax": "ABI5_RESIZE_TO_MAX",
    "sizeof(hipExternalMemoryHandleDesc)": "offsetof(hipExternalMemoryHandleDesc, reserved) + 4",
    "sizeof(hipExternalMemoryBufferDesc)": "offsetof(hipExternalMemoryBufferDesc, reserved) + 4",
}
OTHER_IN_5 = "|".join(
    [
        r"hipGraphNodeType[A-Z]\w+",  # translated by arithmetic, which soname5.c tests
        r"hipMemCreate|hipMemGetAllocation(Granularity|PropertiesFromHandle)",  # take either release's struct
        r"hipDeviceAttribute(Name|Uuid|Arch|GcnArch|GcnArchName)",  # retired, and refused by 5.2 too
        r"hipExternalSemaphore(HandleDesc|SignalParams|WaitParams)",  # their functions are not built
        r"hip(Register|Remove)(Api|Activity)Callback",  # not built
        r"hipArray|hipMipmappedArray",  # made by the library alone, so only the fields' offsets could matter
        r"hipIpcMemLazyEnablePeerAccess",  # 0, which every library accepts
        r"hipMemPoolProps\.reserved",  # its first 8 bytes became maxSize, where 0 is no limit
        r"hipKernelNodeAttrValue|hipKernelNodeAttrID|HIPRTC_JIT\w+|hiprtcJIT\w+|hipJitOption\w*|hipModuleLoadDataEx",
    ]
)

# What libamdhip64.so.6 uses in place of our own.
RENAMED_IN_6 = {
    "hipDrvGraphAddMemsetNode": "abi6_add_fill_node",
    "hipDrvGraphExecMemsetNodeSetParams": "abi6_update_fill_node",
    "sizeof(hipLaunchAttributeValue)": "sizeof(hipAccessPolicyWindow)",  # the largest member that the library touches
}
OTHER_IN_6 = "|".join(
    [
        r"hipDeviceGetTexture1DLinearMaxWidth",  # declared with another function's parameters, and not exported
        r"hipLimitRange",  # an end marker
    ]
)
# HIP 7 added an unsigned or a const to these, which changes nothing in the binary interface.
BEFORE_7 = "hipCtxGetApiVersion|hiprtc(Create|Compile)Program"

clang, release, their_folder = sys.argv[1:]
version_header = Path(their_folder, "hip/hip_version.h")
require(version_header.exists() and f"MAJOR {release}" in version_header.read_text(), f"the headers of HIP {release}")

HEADERS = ["hip_runtime_api.h", "hiprtc.h", "library_types.h"] + (["hip_deprecated.h"] if release != "5" else [])
INCLUDES = "".join(f"#include <hip/{name}>\n" for name in HEADERS)
C = [clang, "-x", "c", "-w", "-ferror-limit=0", "-D__HIP_PLATFORM_AMD__"]
THEIRS = [*C, "-I", their_folder]
OURS = [*C, "-I", ROOT / "include", "-I", ROOT / "src"]


def fields(record, prefix=""):
    """The paths of a struct's members, through nested structs that have no name of their own."""
    nested = None
    for member in record.get("inner", []):
        if member["kind"] == "RecordDecl":
            nested = member
        elif member["kind"] == "FieldDecl":
            path = prefix + member.get("name", "")
            if "name" in member:
                yield path, member.get("isBitfield", False)
            if nested:
                yield from fields(nested, f"{path}." if "name" in member else prefix)
            nested = None


def record_facts(name, spelled, record):
    yield name, f"sizeof({spelled})"
    for path, is_bits in fields(record):
        if is_bits:
            yield f"{name}.{path}", f"({{ static {spelled} bits = {{.{path} = 1}}; *(unsigned *)&bits; }})"
        else:
            yield f"{name}.{path}", f"offsetof({spelled}, {path}) * 10000 + sizeof((({spelled} *)0)->{path})"


def their_facts():
    """Pairs of a label and a C expression."""
    tree = json.loads(output_of(*THEIRS, "-fsyntax-only", "-Xclang", "-ast-dump=json", "-", input=INCLUDES))["inner"]
    is_hip = re.compile(r"hip|HIP|__hip(Push|Pop)|dim3|(texture|surface)Reference").match
    for node, following in zip(tree, [*tree[1:], {}]):
        name = node.get("name", "")
        if node["kind"] == "EnumDecl":
            yield from ((item["name"], item["name"]) for item in node.get("inner", []) if is_hip(item.get("name", "")))
        elif node["kind"] == "RecordDecl" and node.get("completeDefinition"):
            owned = following.get("inner", [{}])[0].get("ownedTagDecl", {}).get("id") == node["id"]
            name = following["name"] if owned else name
            if is_hip(name):
                yield from record_facts(name, name if owned else f"{node['tagUsed']} {name}", node)
        elif node["kind"] == "FunctionDecl" and is_hip(name) and name not in SAME_BINARY:
            spelled = re.sub(r"\bhipArray \*", "struct hipArray *", node["type"]["qualType"])
            spelled = re.sub(r"\bGL(uint|enum)\b", "unsigned", spelled)
            yield name, f"__builtin_types_compatible_p(__typeof__({name}), {spelled})"

    macros = output_of(*THEIRS, "-E", "-dM", "-", input=INCLUDES)
    for name in re.findall(r"^#define ((?:hip|HIP_)\w+) [(\d]", macros, re.M):
        yield name, name


def evaluate(compiler, preamble, expressions, folder):
    lines = "".join(f'printf("%lld\\n", (long long)({expression}));\n' for expression in expressions)
    source = f"#include <stddef.h>\n#include <stdio.h>\n{preamble}int main(void) {{\n{lines}}}\n"
    output_of(*compiler, "-o", f"{folder}/facts", "-", input=source)
    return output_of(f"{folder}/facts").split()


def as_ours(expression):
    renamed = {"5": RENAMED_IN_5, "6": RENAMED_IN_6, "7": {}}[release]
    return renamed.get(expression) or re.sub(r"\w+", lambda word: renamed.get(word[0], word[0]), expression)


left_out = re.compile(
    IGNORED + {"5": f"|{BEFORE_7}|{OTHER_IN_5}", "6": f"|{BEFORE_7}|{OTHER_IN_6}", "7": ""}[release]
).fullmatch
private = {"5": ["hip/hip_deprecated.h", "api/abi/abi5.h"], "6": ["api/abi/abi6.h"], "7": []}[release]
facts = {label: code for label, code in their_facts() if not (left_out(label) or left_out(label.split(".")[0]))}
with tempfile.TemporaryDirectory() as work:
    theirs = evaluate(THEIRS, INCLUDES, facts.values(), work)
    preamble = INCLUDES + "".join(f"#include <{name}>\n" for name in private)
    ours = evaluate(OURS, preamble, map(as_ours, facts.values()), work)

problems = [f"{facts[label]}: ours is {a}, AMD's {b}" for label, a, b in zip(facts, ours, theirs) if a != b]
if not len(ours) == len(theirs) == len(facts) > 1000:
    problems.append("the headers were not understood")
finish(problems, f"{len(facts)} sizes, offsets, numbers and prototypes compared with HIP {release}")
