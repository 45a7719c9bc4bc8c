"""Reads what the build has written about the engine, so that no engine is needed to register the commands."""

from pathlib import Path
from typing import cast

from .codec import decode
from .messages import AdapterDescription

# This file is ROOT/share/symres/gdb/symres/description.py.
_DATA_FOLDER = Path(__file__).resolve().parents[2]

PROGRAM = _DATA_FOLDER.parents[1] / "bin" / "symres"
DESCRIPTION = cast(AdapterDescription, decode((_DATA_FOLDER / "commands").read_bytes()))
