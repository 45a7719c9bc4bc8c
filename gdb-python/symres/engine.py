"""The `symres engine` child: started on first use, and again after it died, hung or was cancelled."""

import os
import socket
import subprocess
from pathlib import Path
from typing import Callable, Dict, Optional, Sequence

import gdb

from .channel import SILENCE_LIMIT_SECONDS, VERSION, Message, MessageReader, encode
from .questions import Answers, answer_question
from .settings import encoded_settings

# This file is ROOT/share/symres/gdb/symres/engine.py.
DATA_FOLDER = Path(__file__).resolve().parents[2]
_PROGRAM = DATA_FOLDER.parents[1] / "bin" / "symres"

# Short, because Python notices Ctrl-C only between waits.
_WAIT_SECONDS = 0.1

Writer = Callable[[str], None]


class EngineError(Exception):
    """The engine is of no more use."""


class _Connection:
    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._reader = MessageReader()
        with theirs:
            try:
                # A session of its own keeps it out of reach of the terminal's Ctrl-C.
                self._process = subprocess.Popen(
                    [str(_PROGRAM), "engine"],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
            except OSError as error:
                self._socket.close()
                raise EngineError(f"cannot start {_PROGRAM}: {error.strerror}") from None

    def is_alive(self) -> bool:
        """GDB reaps every child, so only the socket can tell."""
        self._socket.setblocking(False)
        try:
            return self._socket.recv(1, socket.MSG_PEEK) != b""
        except BlockingIOError:
            return True
        except OSError:
            return False

    def close(self) -> None:
        self._process.kill()
        self._socket.close()
        try:
            self._process.wait(timeout=1)
        except subprocess.TimeoutExpired:
            pass  # One that is stuck in the kernel is left behind.

    def send(self, message: Message) -> None:
        self._socket.settimeout(SILENCE_LIMIT_SECONDS)
        try:
            self._socket.sendall(encode(message), socket.MSG_NOSIGNAL)
        except OSError:
            raise EngineError("the engine died; the next command starts a new one") from None

    def receive(self) -> Message:
        self._socket.settimeout(_WAIT_SECONDS)
        silence = 0.0
        while True:
            message = self._reader.take()
            if message:
                return message
            if silence >= SILENCE_LIMIT_SECONDS:
                raise EngineError("the engine hung and was stopped; the next command starts a new one")
            try:
                data = self._socket.recv(1 << 16)
            except socket.timeout:
                silence += _WAIT_SECONDS
                continue
            except OSError:
                data = b""
            if not data:
                raise EngineError("the engine died; the next command starts a new one")
            self._reader.feed(data)


def _as_text(data: bytes) -> str:
    return data.decode("utf-8", "backslashreplace").replace("\0", "")


def _show_progress(text: bytes) -> None:
    """Past GDB's own streams, whose pager would count it."""
    if os.isatty(2):
        os.write(2, text)


def _current_folder() -> bytes:
    try:
        return os.getcwdb()
    except OSError:
        return b"/"


class Engine:
    def __init__(self) -> None:
        self._connection: Optional[_Connection] = None
        self._busy = False
        # Called once, when the running command is over.
        self.afterwards: Optional[Callable[[], None]] = None

    def is_busy(self) -> bool:
        return self._busy

    def run(
        self,
        words: Sequence[str],
        write: Writer,
        complain: Writer,
        terminal: bool = False,
        answers: Optional[Answers] = None,
        learn: Callable[[Message], None] = lambda _: None,
    ) -> bool:
        """Runs one command line and returns whether it succeeded."""
        if self._busy:
            raise gdb.GdbError("symres is busy with another command")
        if self._connection is not None and not self._connection.is_alive():
            complain("symres: the engine died since the last command; starting a new one\n")
            self._stop()
        request = [b"run", _current_folder(), b"1" if terminal else b"0", encoded_settings()]
        takers: Dict[bytes, Callable[[Message], None]] = {
            b"out": lambda fields: write(_as_text(fields[0])),
            b"err": lambda fields: complain(_as_text(fields[0])),
            b"progress": lambda fields: _show_progress(fields[0]),
            b"lesson": learn,
        }
        self._busy = True
        try:
            connection = self._connection or self._start()
            return self._converse(connection, [*request, *map(os.fsencode, words)], takers, answers or {})
        except EngineError as error:
            self._stop()
            complain(f"symres: {error}\n")
            return False
        except BaseException:
            # Ctrl-C, or `q` at the pager: the rest of the answer is still on its way.
            self._stop()
            raise
        finally:
            self._busy = False
            afterwards, self.afterwards = self.afterwards, None
            if afterwards is not None:
                afterwards()

    def _start(self) -> _Connection:
        self._connection = _Connection()
        self._connection.send([b"hello", VERSION, b"gdb"])
        if self._connection.receive() != [b"hello", VERSION]:
            raise EngineError(f"{_PROGRAM} is of another version than the adapter; restart GDB")
        return self._connection

    def _stop(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.close()

    @staticmethod
    def _converse(
        connection: _Connection, request: Message, takers: Dict[bytes, Callable[[Message], None]], answers: Answers
    ) -> bool:
        connection.send(request)
        while True:
            kind, *fields = connection.receive()
            if kind == b"done":
                return fields == [b"0"]
            if kind == b"ask":
                connection.send(answer_question(fields, answers))
            elif kind in takers:
                takers[kind](fields)


ENGINE = Engine()
