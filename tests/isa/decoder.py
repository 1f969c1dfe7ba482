#!/usr/bin/env python3
"""Checks the virtual GPU's decoder against llvm-mc: mnemonic, length, operands and modifiers.

Every opcode number of every encoding is tried with seeded random operands. What llvm-mc accepts, the decoder must
read in the same way, and every row of the decoder must turn up.

usage: decoder.py DESCRIBE LLVM_MC TARGET [TRIES]
"""

import collections
import json
import re
import struct
import subprocess
import sys

from samples import generation, sample_instructions

Operand = collections.namedtuple("Operand", "file index words constant type select select_high modifiers")
NONE, VECTOR, SCALAR, CONSTANT, IS_ZERO = range(5)
F16, B16, BF16, V2F, V2B, MASK, I64, F64 = 3, 4, 5, 9, 11, 12, 14, 15
GLC, SLC, DLC, SCALAR_ACCESS, AGENT_SCOPE, SYSTEM_SCOPE = 1, 2, 4, 8, 32, 64
SELECTS = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"]
NAMED_REGISTERS = {
    "flat_scratch": 102, "xnack_mask": 104, "vcc": 106, "m0": 124, "exec": 126, "src_shared_base": 144,
    "src_shared_limit": 146, "src_private_base": 148, "src_private_limit": 150, "src_scc": 152,
}  # fmt: skip
DISCARD = 154
# Only graphics shaders use these encodings, so the decoder does not have them.
NO_ROW = re.compile(r"v_interp|exp(ort)?$|(lds|ds)_(param|direct)_load")
# LLVM 19 accepts these for the targets named, and later releases do not.
WITHDRAWN = re.compile(
    r"gfx942 buffer_(wbinvl1|store_lds)|gfx1[12]\w+ (s_singleuse_vdst|s_wakeup_barrier|buffer_load_lds_)"
)
# LLVM 19 lacks these, or cannot disassemble them.
ADDED_LATER = re.compile(
    r"v_swap_b16|v_dual_dot2acc|ds_bpermute_fi|s_alloc_vgpr|s_endpgm_ordered|ds_bvh_stack_push|image_bvh(8|_dual)"
    r"|image_store_mip$"
)
# These operands have no meaning in a compute kernel.
REFUSED = re.compile(
    r"lds_direct|pops_exiting|\b(gds|tfe|lwe|r128)\b|^\w+ src_|MSAA|format.* lds|^v_(nop|movrel\w*_(sdwa|dpp))"
    r"|^v_pk_fmac_f16_(e64|sdwa|dpp)|^v_cvt_\w*[fb][pf]8.* (mul|div):|f8f6f4.* (cbsz|blgp):[567]"
)


def constant_matches(text, operand):
    bits = 64 if operand.type > MASK else 16 if 0 < operand.type <= BF16 else 32
    if "." not in text:
        value = int(text, 0)
        if operand.type == F64 and "x" in text and value < 1 << 32:
            value <<= 32
        # llvm-mc shows a literal as its 32 bits, however it is extended.
        bits = 32 if operand.type == I64 and "x" in text and value < 1 << 32 else bits
        return (value - operand.constant) % (1 << bits) == 0
    if operand.type in (BF16, V2B):
        return int.from_bytes(struct.pack("<f", float(text))[2:], "little") == operand.constant
    form = "<e" if operand.type in (F16, B16, V2F) else "<d" if bits == 64 else "<f"
    return int.from_bytes(struct.pack(form, float(text)), "little") == operand.constant


def operand_matches(text, operand):
    if match := re.fullmatch(r"(v\d+)\.([lh])", text):
        return operand_matches(match[1], operand) and (operand.select == 5) == (match[2] == "h")
    if text.startswith("["):
        return bool(re.match(rf"\[v\[?{operand.index}\b", text))
    if match := re.fullmatch(r"(v|a|s|ttmp)\[?(\d+)(?::(\d+)\])?", text):
        first, last = int(match[2]), int(match[3] or match[2])
        file, base = {"v": (VECTOR, 0), "a": (VECTOR, 256), "s": (SCALAR, 0), "ttmp": (SCALAR, 108)}[match[1]]
        fits = operand.type == MASK or operand.words in (last - first + 1, -1)
        return (operand.file, operand.index) == (file, base + first) and fits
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
    elif encoding in ("MUBUF", "MTBUF", "MIMG", "SAMPLE"):
        # How many coordinates an image takes is not the decoder's business.
        address = address._replace(words=-1) if encoding in ("MIMG", "SAMPLE") else address
        operands = [data if data.file else result, address, base, offset]
    elif encoding == "SOPK":
        operands = [result if result.file else sources[0]]
    elif re.match(r"[sv]_(pk_|dual_)?(f?mac|dot\dc|dot2acc|cvt_pkaccum)_", name):
        operands = [result, *sources[:2]]
    else:
        operands = [result, mask, *(sources[:3] if name.startswith("v_") else sources)]
    if name.startswith("v_cmpx") and ours["generation"] >= 10:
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
    if name == "v_mfma_ld_scale_b32":
        pairs = zip(options.get("op_sel", zeros), options.get("op_sel_hi", ones))
        yield "bytes", [source.select for source in sources], [low + 2 * high for low, high in pairs]
    elif name.startswith("v_smfmac"):
        yield "index set", ours["matrix"][3], 0 if "cbsz" in options else options.get("abid", 0)
    elif name.startswith("v_mfma") and "f8f6f4" not in name:
        negations = sum(negates << i for i, negates in enumerate(options.get("neg", ())))
        yield (
            "matrix",
            ours["matrix"][:3],
            [options.get("cbsz", 0), options.get("abid", 0), options.get("blgp", negations)],
        )
    elif "wmma" in name:
        yield "index set", ours["matrix"][3] * ("swmmac" in name), options.get("index_key", 0)
        yield "high half", ours["matrix"][4], options.get("op_sel", zeros)[2]
        yield "neg_lo", [s.modifiers & 1 for s in sources], options.get("neg_lo", zeros)
        yield "neg_hi", [s.modifiers >> 3 for s in sources], options.get("neg_hi", zeros)
    elif "_iu" in name:
        yield "signs", [ours["parameter"] & 1, ours["parameter"] >> 1], options.get("neg_lo", zeros)[:2]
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
    if "bitop3" in mnemonic:
        yield "truth table", ours["parameter"], options.get("bitop3", 0)
    if "byte_sel" in options:
        yield "byte", (result if "_sr_" in mnemonic else sources[0]).select, options["byte_sel"]
    elif ours["encoding"] == "VOP3P":
        yield from packed_facts(ours, options)
    elif re.match(r"v_permlanex?16_(var_)?b32", mnemonic):
        yield "op_sel", [ours["dpp"][5], ours["dpp"][4]], options.get("op_sel", [0, 0])[:2]
    elif "op_sel" in options and min(result.select, sources[0].select) < 4:
        # Two bits choose a byte: the first two for a source, and the last two for a result.
        flags = options["op_sel"]
        operand, low, high = (result, *flags[-2:]) if result.select < 4 else (sources[0], *flags[:2])
        yield "byte", operand.select, low + 2 * high
    elif "op_sel" in options:
        flags = options["op_sel"]
        # Where the destination is also the third source, its bit chooses the half for both.
        flags = [*flags[:2], flags[3], flags[3]] if "mac_" in mnemonic else flags
        for operand, high in zip([*(source for source in sources if source.file), result], flags):
            yield "op_sel", operand.select == 5, high and operand.type <= BF16


def access_flags(ours, options):
    """What each family's cache bits mean, as LLVM's memory model uses them."""
    atomic = "atomic" in ours["name"]
    if ours["generation"] >= 12:
        scope, hint = options.get("scope", ""), str(options.get("th", ""))
        glc = "RETURN" in hint if atomic else bool(scope)
        slc = "NT" in hint if atomic else hint in ("TH_LOAD_NT", "TH_STORE_NT")
        return glc * GLC | slc * SLC | {"SCOPE_DEV": AGENT_SCOPE, "SCOPE_SYS": SYSTEM_SCOPE}.get(scope, 0)
    if ours["target"] in ("gfx942", "gfx950") and ours["encoding"] != "SMEM":
        sc0, sc1, slc = "sc0" in options, "sc1" in options, ("nt" in options) * SLC
        if atomic:
            return sc0 * GLC | slc | (SYSTEM_SCOPE if sc1 else AGENT_SCOPE)
        return (sc0 or sc1) * GLC | slc | sc1 * (SYSTEM_SCOPE if sc0 else AGENT_SCOPE)
    return options.get("glc", 0) * GLC | options.get("slc", 0) * SLC | options.get("dlc", 0) * DLC


def memory_facts(ours, options, texts):
    memory = ours["memory"]
    if ours["encoding"] != "DS":
        yield "flags", memory["flags"] & ~SCALAR_ACCESS, access_flags(ours, options)
    if "dmask" in options and texts[1].startswith("["):
        named = [int(number) for number in re.findall(r"v\[?(\d+)", texts[1])][:4]
        yield "addresses", ours["addresses"][: len(named)], named
    if "dmask" in options:
        yield "dmask", 1 << memory["gathered"] if "gather" in ours["name"] else memory["dmask"], options["dmask"]
    for key in "idxen", "offen", "lds":
        yield key, memory[key], options.get(key, key == "lds" and "_lds_" in ours["name"])
    offset = options.get("offset", options.get("offset0", 0) + 256 * options.get("offset1", 0))
    if isinstance(offset, int):
        yield "offset", ours["immediate"], offset


def parse(line):
    """Gives the mnemonic, the operands, and the options that follow them."""
    mnemonic, *words = re.findall(r"(?:\[[^\]]*\]|\([^)]*\)|[^\s,])+", line)
    operands, options = [], {}
    for word in words:
        if match := re.fullmatch(
            r"([a-z_0-9]+):(.*)|(clamp|glc|slc|dlc|scc|sc0|sc1|nt|d16|lds|gds|idxen|offen|unorm|da|row_\w*mirror)", word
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
    if " :: " in line:
        first, second = line.split(" :: ")
        yield from facts(ours, code, first)
        yield from facts(ours["partner"] | {"length": ours["length"]}, code, second)
        return
    mnemonic, texts, options = parse(line)
    name, encoding = re.sub("(_e32|_e64|_sdwa|_dpp)+$", "", mnemonic), ours["encoding"]
    if re.match(r"v_cvt_pk_f32_[fb][pf]8_e32 .*, v(12[89]|1[3-9]\d|2\d\d)$", line) and ours["generation"] >= 12:
        # LLVM 19 takes this source of 16 bits for a whole register. AMD's tables and later releases do not.
        return
    if not ours["name"] and (NO_ROW.match(name) or WITHDRAWN.match(f"{ours['target']} {name}")):
        return
    yield "name", ours["name"], name
    if name != ours["name"] or not ours["executes"]:
        return
    yield "length", ours["length"], len(code)
    if not ours["runs"]:
        yield "refused", True, bool(REFUSED.search(line))
        return

    if ("prefetch" in name and encoding == "SMEM") or "sendmsg_rtn" in name:
        texts = texts[: len(assembly_order(ours))]
    elif encoding in ("SOPK", "SOPP"):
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

    if "dmask" in options:
        # The option a16 looks like a register, but only the first operand can be that one.
        yield "a16", ours["a16"], "a16" in texts[1:]
        texts = texts[:1] + [text for text in texts[1:] if text != "a16"]
    operands = assembly_order(ours)
    if name == "v_dual_cndmask_b32":
        texts.append("vcc")
    yield "count of operands", len(operands), len(texts)
    for text, operand in zip(texts, operands):
        bare, modifiers = split_modifiers(text)
        yield f"{text} is {operand}", operand_matches(bare, operand), True
        if operand is not ours["operands"][0] and (encoding != "VOP3P" or "_mix" in name):
            # llvm-mc spells the negation bit of an integer as a sign extension, which only SDWA has.
            modifiers = 1 if not mnemonic.endswith("_sdwa") and modifiers == 4 else modifiers
            yield f"modifiers of {text}", operand.modifiers, modifiers
    if name.startswith("v_"):
        yield from vector_facts(ours, options, mnemonic)
    elif not encoding.startswith("SOP") and (
        texts or (re.search("_(inv|wb|wbinv|wbl2)$", name) and ours["memory"]["flags"])
    ):
        yield from memory_facts(ours, options, texts)


def read_description(ours, target, rows):
    ours.update(target=target, generation=generation(target), executes=rows.get(ours["name"]) == "runs")
    operands = (Operand(*fields) for fields in ours["operands"])
    ours["operands"] = [operand._replace(constant=operand.constant % (1 << 64)) for operand in operands]
    if ours["partner"]:
        read_description(ours["partner"], target, rows)
    return ours


def main(describe, llvm_mc, target, tries="4"):
    theirs = sample_instructions(llvm_mc, target, int(tries))
    words = "".join(" ".join(f"{word:x}" for (word,) in struct.iter_unpack("<I", code)) + "\n" for code in theirs)
    decoded = subprocess.run([describe, target], input=words, capture_output=True, text=True, check=True).stdout
    rows = dict(map(str.split, subprocess.check_output([describe, target, "--rows"], text=True).splitlines()))

    is_19 = "version 19." in subprocess.check_output([llvm_mc, "--version"], text=True)
    unseen = {name for name in rows if not (is_19 and generation(target) >= 11 and ADDED_LATER.match(name))}
    problems = {
        name: f"{name} has neither a meaning nor a reason" for name, state in rows.items() if state == "forgotten"
    }
    for (code, line), description in zip(theirs.items(), decoded.splitlines(), strict=True):
        ours = read_description(json.loads(description), target, rows)
        if ours["runs"] or not ours["executes"]:
            unseen -= {ours["name"], (ours["partner"] or ours)["name"]}
        for what, our_value, their_value in facts(ours, code, line):
            if our_value != their_value:
                problems.setdefault(
                    line.split()[0], f"{line} [{code.hex(' ', 4)}]: {what}: {our_value}, not {their_value}"
                )

    for problem in [*problems.values(), *(f"{name}: llvm-mc never gave this row" for name in sorted(unseen))]:
        print(problem)
    differing = len(problems) + len(unseen)
    left_out = sum(state != "runs" for state in rows.values())
    print(f"{target}: {len(rows)} rows, {left_out} left out; {len(theirs)} samples, {differing} mnemonics differ")
    return 1 if problems or unseen else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
