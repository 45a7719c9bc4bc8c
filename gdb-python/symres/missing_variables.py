"""Keeps a backtrace going past a variable that a dump lacks. With a frame filter, GDB would end it there."""

from typing import Iterable, List, Optional

import gdb
from gdb.FrameDecorator import FrameDecorator, SymValueWrapper


class WithMissingVariables(FrameDecorator):
    def frame_args(self) -> Optional[List[SymValueWrapper]]:
        return self._marked(super().frame_args())

    def frame_locals(self) -> Optional[List[SymValueWrapper]]:
        return self._marked(super().frame_locals())

    def _marked(self, variables: Optional[Iterable[SymValueWrapper]]) -> Optional[List[SymValueWrapper]]:
        return None if variables is None else [self._mark(variable) for variable in variables]

    def _mark(self, variable: SymValueWrapper) -> SymValueWrapper:
        symbol = variable.symbol()
        if variable.value() is not None or not isinstance(symbol, gdb.Symbol):
            return variable
        try:
            symbol.value(self.inferior_frame()).fetch_lazy()
        except gdb.MemoryError:
            return SymValueWrapper(symbol, "<not in the dump>")
        except gdb.error:
            pass  # GDB has its own words for the other failures.
        return variable
