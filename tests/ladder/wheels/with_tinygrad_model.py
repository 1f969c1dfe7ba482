"""Has tinygrad's language model continue a text greedily, and prints a line for each token.

Usage: with_tinygrad_model.py MODEL.gguf. tinygrad compiles for the GPU that it finds, so this reaches targets for which
Debian's llama.cpp has no code.
"""

import importlib
import sys
from types import SimpleNamespace

from tinygrad import nn

PROMPT = "The capital of France is"
# What llama.cpp generates from the same file on the CPU, as greedy.py prints it.
EXPECTED = " Paris . Paris is the largest city in France and the capital of the French department"

# The wheel lacks this module of hand-written kernels, which its model imports. tinygrad's ordinary layers stand in.
sys.modules["tinygrad.llm.kernels.amd"] = SimpleNamespace(
    Linear=nn.Linear, gated_delta_prefill=None, flash_attention=None, amd_custom_kernels_supported=lambda device: False
)
model, metadata = importlib.import_module("tinygrad.llm.model").Transformer.from_gguf(sys.argv[1], max_context=32)
# The vocabulary writes a space as this letter. Each word of these texts is one token.
vocabulary = [token.replace("\u0120", " ") for token in metadata["tokenizer.ggml.tokens"]]


def tokens_of(text: str) -> list[int]:
    words = text.replace(" ", "\n ").replace(" .", ".").split("\n")
    return [vocabulary.index(word) for word in words if word]


for expected, found in zip(tokens_of(EXPECTED), model.generate(tokens_of(PROMPT), chunk_size=1)):
    print(
        f"token {vocabulary[found]!r} for {vocabulary[expected]!r}: {'OK' if found == expected else 'FAIL'}", flush=True
    )
