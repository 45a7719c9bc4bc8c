"""Keeps a backtrace going past a variable that a dump lacks. With a frame filter, GDB would end it there."""

from typing import Any, Iterable, List, Optional

import gdb
from gdb.FrameDecorator import FrameDecorator


class _Missing:
    def __init__(self, symbol: object) -> None:
        self._symbol = symbol

    def symbol(self) -> object:
        return self._symbol

    def value(self) -> str:
        return "<not in the dump>"


class WithMissingVariables(FrameDecorator):
    def frame_args(self) -> Optional[List[Any]]:
        return self._marked(super().frame_args())

    def frame_locals(self) -> Optional[List[Any]]:
        return self._marked(super().frame_locals())

    def _marked(self, variables: Optional[Iterable[Any]]) -> Optional[List[Any]]:
        return None if variables is None else [self._mark(variable) for variable in variables]

    def _mark(self, variable: Any) -> Any:
        symbol = variable.symbol()
        try:
            if isinstance(symbol, gdb.Symbol):
                symbol.value(self.inferior_frame()).fetch_lazy()
        except gdb.MemoryError:
            return _Missing(symbol)
        except (gdb.error, TypeError):
            pass  # GDB has its own words for the other failures.
        return variable
