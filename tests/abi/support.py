"""What the scripts of this folder share."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def output_of(*command, **options):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False, **options)
    if result.returncode == 77:
        print(result.stderr)
        sys.exit(77)
    if result.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stdout[-3000:]}{result.stderr[-6000:]}")
    return result.stdout


def require(found, what):
    """Skips the test when something optional is absent, unless the build demands all of it."""
    if not found:
        print(f"{what} is missing (see tools/deps)")
        sys.exit(1 if os.environ.get("REQUIRE_ALL") == "true" else 77)


def finish(problems, summary):
    print("\n".join([*problems, summary]))
    sys.exit(1 if problems else 0)
