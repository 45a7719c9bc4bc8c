"""Adds symres to GDB. `symres setup gdb` writes the line that sources this file."""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
try:
    import symres
finally:
    del sys.path[0]

symres.register()
