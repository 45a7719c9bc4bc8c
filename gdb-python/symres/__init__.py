"""symres for GDB: the `symres` command, `$_symres(ADDR)` and `symres.lookup(address)`."""

from .commands import register
from .scripting import lookup

__all__ = ["lookup", "register"]
