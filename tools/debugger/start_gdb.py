"""gdb runs this file. It imports hip_gdb.py as a module, whose names the user's own scripts then cannot replace."""

import importlib.util
import os
import sys


def import_hip_gdb() -> None:
    spec = importlib.util.spec_from_file_location("hip_gdb", os.path.join(os.path.dirname(__file__), "hip_gdb.py"))
    assert spec and spec.loader
    sys.modules["hip_gdb"] = importlib.util.module_from_spec(spec)
    # A cache of byte code would be left behind in the installation.
    wrote, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    spec.loader.exec_module(sys.modules["hip_gdb"])
    sys.dont_write_bytecode = wrote


import_hip_gdb()
