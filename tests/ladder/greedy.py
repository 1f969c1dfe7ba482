"""Has llama.cpp continue a text greedily on the GPU and on the CPU, and prints a line for each token.

Usage: greedy.py MODEL.gguf
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys

PROMPT = "The capital of France is"
TOKENS = 16
MODEL = sys.argv[1]
# Without the variables of hip-run, a program sees no virtual GPU.
NO_GPU = {"PATH": os.environ["PATH"]}


def continuation(*flags: str, variables: dict[str, str] | None = None) -> tuple[str, str]:
    """Gives the generated text and the log."""
    command = ["llama-completion", "--model", MODEL, "--prompt", PROMPT, "--predict", str(TOKENS), "--temp", "0"]
    command += ["--ctx-size", "256", "--threads", "1", "--no-conversation", "--no-display-prompt", "--no-warmup"]
    result = subprocess.run([*command, "--verbose", *flags], env=variables, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{result.stderr}llama-completion gave status {result.returncode}")
    return result.stdout.removesuffix("\n\n"), result.stderr


def tokens_of(text: str) -> list[int]:
    command = ["llama-tokenize", "--model", MODEL, "--ids", "--log-disable", "--prompt", text]
    return json.loads(subprocess.check_output(command, env=NO_GPU, stderr=subprocess.DEVNULL))


def main() -> None:
    expected, _ = continuation("--device", "none", variables=NO_GPU)
    # The override also moves the table of embeddings, which llama.cpp would keep on the host.
    found, log = continuation("--gpu-layers", "all", "--override-tensor", ".*=ROCm0", "--fit", "off")
    print(f"CPU: {expected!r}\nGPU: {found!r}")
    if not expected.startswith(" Paris"):
        sys.exit("the model talks nonsense on the CPU, so its conversion is wrong")
    if not re.search(r"offloaded (\d+)/\1 layers to GPU", log) or set(re.findall(r"splits = (\d+)", log)) != {"1"}:
        sys.exit(f"{log}a part of the model ran on the CPU")
    for ours, theirs in zip(tokens_of(found), tokens_of(expected)):
        print(f"token {ours} for {theirs}: {'OK' if ours == theirs else 'FAIL'}")


if __name__ == "__main__":
    main()
