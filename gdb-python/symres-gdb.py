"""Adds symres to GDB. `symres setup gdb` writes the line that sources this file."""

import inspect
import os
import sys

# When another Python script sources this one, __file__ names that script.
sys.path.insert(0, os.path.dirname(os.path.realpath(inspect.getfile(lambda: None))))
try:
    import symres
finally:
    del sys.path[0]

symres.register()
