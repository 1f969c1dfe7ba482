#!/usr/bin/env python3
"""Checks the virtual GPU's decoder against llvm-mc: mnemonic, length, operands and modifiers.

Every opcode number of every encoding is tried with seeded random operands. What llvm-mc accepts, the decoder must
read in the same way, and every row of the decoder must turn up.

usage: decoder.py DESCRIBE LLVM_MC TARGET [TRIES]
"""

import collections
import json
import random
import re
import struct
import subprocess
import sys

Operand = collections.namedtuple("Operand", "file index words constant type select select_high modifiers")
NONE, VECTOR, SCALAR, CONSTANT, IS_ZERO = range(5)
F16, B16, V2F, MASK, I64, F64 = 3, 4, 8, 10, 12, 13
SELECTS = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"]
NAMED_REGISTERS = {
    "flat_scratch": 102, "xnack_mask": 104, "vcc": 106, "m0": 124, "exec": 126, "src_shared_base": 144,
    "src_shared_limit": 146, "src_private_base": 148, "src_private_limit": 150, "src_scc": 152,
}  # fmt: skip
DISCARD = 154
# Only graphics shaders use these.
NO_ROW = re.compile(r"v_interp|exp$|image_(gather4|get_lod|msaa|bvh|sample_(c|b|o|cd|cl|._cl|.*_o|.*g16)(_|$)|.*_pck)")
# These operands have no meaning in a compute kernel.
REFUSED = re.compile(
    r"lds_direct|pops_exiting|\b(gds|tfe|lwe|a16|r128)\b|^\w+ src_|MSAA|format.* lds|^v_(nop|movrel\w*_(sdwa|dpp))"
)


def encodings(gfx10):
    """Each encoding's fixed bits, lowest opcode bit, count of opcodes, and the bits that hold operands."""
    sources = 0x07FFFFFF << 32
    yield 0x80000000, 23, 96, 0x7FFFFF
    yield 0xB0000000, 23, 29, 0x7FFFFF
    yield 0xBE800000, 8, 128, 0x7F00FF
    yield 0xBF000000, 16, 32, 0xFFFF
    yield 0xBF800000, 16, 64, 0xFFFF
    yield 0xF4000000 if gfx10 else 0xC0000000, 18, 256, 0xFE1FFFFF00015FFF | (0 if gfx10 else 1 << 17)
    for fixed, shift, count, operands in (
        (0, 25, 62, 0x1FFFFFF),
        (0x7E000000, 9, 128, 0x1FE01FF),
        (0x7C000000, 17, 256, 0x1FFFF),
    ):
        yield fixed, shift, count, operands
        for extension in [0xF9, 0xFA] + [0xE9] * gfx10:
            yield fixed | extension, shift, count, operands & ~0x1FF | 0xFFFFFFFF << 32
    for operands in sources | 0xFF, 0xFFFFFFFF0000FFFF:
        yield 0xD4000000 if gfx10 else 0xD0000000, 16, 896, operands
        yield 0xCC000000 if gfx10 else 0xD3800000, 16, 128, operands
    yield 0xD8000000, 17 + gfx10, 256, 0xFFFFFFFF0000FFFF | (0 if gfx10 else 1 << 25)
    yield 0xD8000000 | 1 << 16 + gfx10, 17 + gfx10, 160, 0xFF0000FFFF
    for segment in range(3):
        for no_base in 0, (0x7D if gfx10 else 0x7F) << 48:
            yield 0xDC000000 | segment << 14 | no_base, 18, 128, 0xFFFFFFFF00033FFF
    yield 0xE0000000, 18, 256 if gfx10 else 128, 0xFFDFFFFF0003FFFF
    for high in range(1 + gfx10):
        yield 0xE8000000 | high << 53, 15 + gfx10, 16 >> gfx10, 0xFFDFFFFF03F87FFF
    yield 0xF0000100, 18, 128, 0x03FFFFFF02003E00 | (0x3E if gfx10 else 0x14000)


def without_crashes(fixed, number, bits):
    """llvm-mc crashes on SDWA's reserved values, and on a matrix instruction's factor that is not a vector register."""
    if fixed == 0xD3800000 and number >= 0x40 and number not in (0x58, 0x59):
        return bits | 1 << 40 | 1 << 49
    for low, ones in ((40, 7), (43, 3), (48, 7), (56, 7)) if fixed & 0xFF == 0xF9 else ():
        if bits >> low & ones == ones:
            bits ^= 1 << low
    return bits


def candidates(gfx10, tries):
    """Unused fields have to be 0, so some tries leave out the fields that few opcodes use."""
    generator = random.Random(1)
    shapes = [
        0,
        0x100,
        0x0402010000000000,
        0x0002010000000000,
        0x0000010000000000,
        0x1C02010000004000,
        0x1800010000004000,
        0x10000,
        0x200,
    ]
    keeps = [
        ~0,
        ~(0x1FF << 50),
        ~(0x3FFFF << 41),
        ~(0xFFFF << 48),
        ~(0xFFFF << 40),
        ~(0xFF << 48),
        ~(0xFF << 56),
        ~(0xFFFFFFFF << 32),
    ]
    for fixed, shift, count, operands in encodings(gfx10):
        for number in range(count):
            fills = {shape & operands for shape in shapes}
            for _ in range(tries):
                sparse = generator.getrandbits(64) & generator.getrandbits(64)
                fills.add((sparse | generator.choice(shapes[:7])) & generator.choice(keeps) & operands)
            for fill in sorted(fills):
                fill = without_crashes(fixed, number, fill)
                yield struct.pack("<QI", fixed | number << shift | fill, 0x12345678 if fill & 1 else 0xBF800000)


def run_llvm_mc(llvm_mc, target, lines, *flags):
    """Gives the text of each instruction that llvm-mc accepts, by its bytes as llvm-mc encodes them."""
    command = [llvm_mc, "-triple=amdgcn", f"-mcpu={target}", "-mattr=+wavefrontsize64", "-show-encoding", *flags]
    output = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, check=False)
    if output.returncode < 0:
        sys.exit(f"llvm-mc died of signal {-output.returncode}")
    found = re.findall(r"^\t(.*?) *; encoding: \[(.*)\]$", output.stdout, re.M)
    return {bytes.fromhex(code.replace("0x", "").replace(",", "")): line for line, code in found if "/*" not in line}


def sample_instructions(llvm_mc, target, tries):
    """The disassembler tolerates stray bits, so its text is assembled again to get the instructions that can occur."""
    words = (f"[0x{code.hex(' ').replace(' ', ' 0x')}]" for code in candidates(target == "gfx1030", tries))
    return run_llvm_mc(llvm_mc, target, run_llvm_mc(llvm_mc, target, words, "-disassemble").values())


def constant_matches(text, operand):
    bits = 64 if operand.type > MASK else 16 if 0 < operand.type <= B16 else 32
    if "." not in text:
        value = int(text, 0)
        if operand.type == F64 and "x" in text and value < 1 << 32:
            value <<= 32
        # llvm-mc shows a literal as its 32 bits, however it is extended.
        bits = 32 if operand.type == I64 and "x" in text and value < 1 << 32 else bits
        return (value - operand.constant) % (1 << bits) == 0
    form = "<e" if operand.type in (F16, B16, V2F) else "<d" if bits == 64 else "<f"
    return int.from_bytes(struct.pack(form, float(text)), "little") == operand.constant


def operand_matches(text, operand):
    if text.startswith("["):
        return text[1:].startswith(f"v{operand.index},")
    if match := re.fullmatch(r"(v|a|s|ttmp)\[?(\d+)(?::(\d+)\])?", text):
        first, last = int(match[2]), int(match[3] or match[2])
        file, base = {"v": (VECTOR, 0), "a": (VECTOR, 256), "s": (SCALAR, 0), "ttmp": (SCALAR, 108)}[match[1]]
        words = 2 if operand.type == MASK else operand.words
        return (operand.file, operand.index) == (file, base + first) and words in (last - first + 1, -1)
    name = re.sub("_(lo|hi)$", "", text)
    if name in NAMED_REGISTERS:
        return (operand.file, operand.index) == (SCALAR, NAMED_REGISTERS[name] + text.endswith("_hi"))
    if text == "null":
        return (operand.file, operand.index, operand.constant) in (
            (CONSTANT, 0, 0),
            (SCALAR, DISCARD, 0),
            (SCALAR, 125, 0),
        )
    if text in ("src_vccz", "src_execz"):
        return (operand.file, operand.index) == (IS_ZERO, NAMED_REGISTERS[text[4:-1]])
    return operand.file == CONSTANT and bool(re.match(r"-?\d", text)) and constant_matches(text, operand)


def split_modifiers(text):
    """Takes negation, absolute value and sign extension off an operand, as the decoder's bits."""
    bits = 0
    for pattern, bit in (r"neg\((.*)\)|-(\D.*)", 1), (r"\|(.*)\|", 2), (r"sext\((.*)\)", 4):
        if match := re.fullmatch(pattern, text):
            text, bits = match[match.lastindex], bits | bit
    return text, bits


def assembly_order(ours):
    """The decoder's operands in the order of the assembly language, less those that it leaves implied."""
    name, encoding = ours["name"], ours["encoding"]
    result, mask, *sources = ours["operands"]
    address, data, base, offset = sources
    if encoding == "SMEM":
        operands = [data if data.file else result, base]
    elif encoding in ("MUBUF", "MTBUF", "MIMG"):
        # How many coordinates an image takes is not the decoder's business.
        address = address._replace(words=-1) if encoding == "MIMG" else address
        operands = [data if data.file else result, address, base, offset]
    elif encoding == "SOPK":
        operands = [result if result.file else sources[0]]
    elif re.match(r"v_(pk_)?(f?mac|dot\dc|cvt_pkaccum)_", name):
        operands = [result, *sources[:2]]
    else:
        operands = [result, mask, *(sources[:3] if name.startswith("v_") else sources)]
    if name.startswith("v_cmpx") and ours["gfx10"]:
        assert mask.index == NAMED_REGISTERS["exec"]
        operands = operands[2:]
    return [operand for operand in operands if operand.file != NONE]


def dpp_control(options):
    if "dpp8" in options or "quad_perm" in options:
        width = 3 if "dpp8" in options else 2
        return sum(lane << width * i for i, lane in enumerate(options.get("dpp8") or options["quad_perm"]))
    bases = {
        "row_shl": 0x100, "row_shr": 0x110, "row_ror": 0x120, "wave_shl": 0x12F, "wave_rol": 0x133, "wave_shr": 0x137,
        "wave_ror": 0x13B, "row_mirror": 0x13F, "row_half_mirror": 0x140, "row_share": 0x150, "row_newbcast": 0x150,
        "row_xmask": 0x160,
    }  # fmt: skip
    if "row_bcast" in options:
        return 0x142 if options["row_bcast"] == 15 else 0x143
    return next(base + options[name] for name, base in bases.items() if name in options)


def packed_facts(ours, options):
    name = ours["name"]
    sources = [source for source in ours["operands"][2:5] if source.file]
    zeros, ones = [0] * len(sources), [1] * len(sources)
    if name.startswith("v_mfma"):
        yield "matrix", ours["matrix"], [options.get(key, 0) for key in ("cbsz", "abid", "blgp")]
    elif "_mix" in name:
        halves = options.get("op_sel_hi", zeros)
        yield "halves", [source.type == F16 for source in sources], halves
        yield "op_sel", [s.select == 5 for s in sources], [a & b for a, b in zip(options.get("op_sel", zeros), halves)]
    elif name.startswith(("v_pk", "v_dot2")):
        count = 2 if name.startswith("v_dot2") else len(sources)
        high = options.get("op_sel", zeros) if name == "v_pk_mov_b32" else options.get("op_sel_hi", ones)
        yield "op_sel", [s.select % 2 for s in sources][:count], options.get("op_sel", zeros)[:count]
        yield "op_sel_hi", [s.select_high % 2 for s in sources][:count], high[:count]
        yield "neg_lo", [s.modifiers & 1 for s in sources], options.get("neg_lo", zeros)
        yield "neg_hi", [s.modifiers >> 3 for s in sources][:count], options.get("neg_hi", zeros)[:count]


def vector_facts(ours, options, mnemonic):
    result, _, *sources = ours["operands"]
    yield "clamp", ours["clamp"], options.get("clamp", 0)
    yield "scale", ours["scale"], 3 if "div" in options else options.get("mul", 0) // 2
    if mnemonic.endswith("_sdwa"):
        for key, operand in ("dst_sel", result), ("src0_sel", sources[0]), ("src1_sel", sources[1]):
            if key in options:
                yield key, SELECTS[operand.select], options[key]
        if "dst_unused" in options:
            yield (
                "unused",
                {0: "UNUSED_PAD", 4: "UNUSED_SEXT", 16: "UNUSED_PRESERVE"}[result.modifiers],
                options["dst_unused"],
            )
    elif mnemonic.endswith("_dpp"):
        eight = "dpp8" in options
        masks = [options.get("row_mask", 15), options.get("bank_mask", 15)]
        yield (
            "dpp",
            ours["dpp"],
            [1 + eight, dpp_control(options), *masks, options.get("bound_ctrl", eight), options.get("fi", 0)],
        )
    elif ours["encoding"] == "VOP3P":
        yield from packed_facts(ours, options)
    elif mnemonic.startswith("v_permlane"):
        yield "op_sel", [ours["dpp"][5], ours["dpp"][4]], options.get("op_sel", [0, 0])[:2]
    elif "op_sel" in options:
        for operand, high in zip([*(source for source in sources if source.file), result], options["op_sel"]):
            yield "op_sel", operand.select == 5, high and operand.type <= B16


def memory_facts(ours, options):
    memory = ours["memory"]
    if ours["encoding"] != "DS":
        yield (
            "flags",
            memory["flags"] & 7,
            sum(options.get(name, 0) << i for i, name in enumerate(("glc", "slc", "dlc"))),
        )
    if "dmask" in options:
        yield "dmask", 1 << memory["gathered"] if "gather" in ours["name"] else memory["dmask"], options["dmask"]
    for key in "idxen", "offen", "lds":
        yield key, memory[key], options.get(key, 0)
    offset = options.get("offset", options.get("offset0", 0) + 256 * options.get("offset1", 0))
    if isinstance(offset, int):
        yield "offset", ours["immediate"], offset


def parse(line):
    """Gives the mnemonic, the operands, and the options that follow them."""
    mnemonic, *words = re.findall(r"(?:\[[^\]]*\]|\([^)]*\)|[^\s,])+", line)
    operands, options = [], {}
    for word in words:
        if match := re.fullmatch(
            r"([a-z_0-9]+):(.*)|(clamp|glc|slc|dlc|scc|lds|gds|idxen|offen|unorm|da|row_\w*mirror)", word
        ):
            value = match[2] or "1"
            options[match[1] or match[3]] = (
                json.loads(value) if re.match(r"\[\d", value) else int(value, 0) if re.match(r"-?\d", value) else value
            )
        elif word != "off":
            operands.append(word)
    return mnemonic, operands, options


def facts(ours, code, line):
    """Yields what is compared, our reading, and llvm-mc's."""
    mnemonic, texts, options = parse(line)
    name, encoding = re.sub("_(e32|e64|sdwa|dpp)$", "", mnemonic), ours["encoding"]
    if not ours["name"] and NO_ROW.match(name):
        return
    yield "name", ours["name"], name
    if name != ours["name"] or not ours["executes"]:
        return
    yield "length", ours["length"], len(code)
    if not ours["runs"]:
        yield "refused", True, bool(REFUSED.search(line))
        return

    if encoding in ("SOPK", "SOPP"):
        numbers = [text for text in texts if re.fullmatch(r"-?\d\w*", text)]
        if numbers and "setreg_imm32" not in name:
            yield "immediate", ours["immediate"] % 65536, int(numbers[-1], 0) % 65536
        texts = [texts[-1] if "setreg" in name else texts[0]] if assembly_order(ours) else []
    elif name == "s_set_gpr_idx_on":
        texts = texts[:1]
    elif encoding == "SMEM" and len(texts) == 3:
        last = texts.pop()
        options.setdefault("offset", int(last, 0) if re.match(r"-?\d", last) else 0)
        register = ours["operands"][5]
        yield (
            "soffset",
            True,
            register.file in (NONE, CONSTANT) if re.match(r"-?\d", last) else operand_matches(last, register),
        )

    operands = assembly_order(ours)
    yield "count of operands", len(operands), len(texts)
    for text, operand in zip(texts, operands):
        bare, modifiers = split_modifiers(text)
        yield f"{text} is {operand}", operand_matches(bare, operand), True
        if operand is not ours["operands"][0] and (encoding != "VOP3P" or "_mix" in name):
            # llvm-mc spells the negation bit of this one integer as a sign extension.
            modifiers = 1 if mnemonic == "v_ldexp_f16_e64" and modifiers == 4 else modifiers
            yield f"modifiers of {text}", operand.modifiers, modifiers
    if name.startswith("v_"):
        yield from vector_facts(ours, options, mnemonic)
    elif not encoding.startswith("SOP") and texts:
        yield from memory_facts(ours, options)


def main(describe, llvm_mc, target, tries="4"):
    theirs = sample_instructions(llvm_mc, target, int(tries))
    words = "".join(" ".join(f"{word:x}" for (word,) in struct.iter_unpack("<I", code)) + "\n" for code in theirs)
    decoded = subprocess.run([describe, target], input=words, capture_output=True, text=True, check=True).stdout
    rows = dict(map(str.split, subprocess.check_output([describe, target, "--rows"], text=True).splitlines()))

    unseen, problems = set(rows), {}
    for (code, line), description in zip(theirs.items(), decoded.splitlines(), strict=True):
        ours = json.loads(description)
        ours.update(operands=[Operand(*fields) for fields in ours["operands"]], gfx10=target == "gfx1030")
        ours["executes"] = rows.get(ours["name"]) == "1"
        if ours["runs"] or not ours["executes"]:
            unseen.discard(ours["name"])
        for what, our_value, their_value in facts(ours, code, line):
            if our_value != their_value:
                problems.setdefault(
                    line.split()[0], f"{line} [{code.hex(' ', 4)}]: {what}: {our_value}, not {their_value}"
                )

    for problem in [*problems.values(), *(f"{name}: llvm-mc never gave this row" for name in sorted(unseen))]:
        print(problem)
    differing = len(problems) + len(unseen)
    print(f"{target}: {len(rows)} rows, {len(theirs)} instructions compared, {differing} mnemonics differ")
    return 1 if problems or unseen else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
