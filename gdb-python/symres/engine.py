"""Runs the `symres engine` child. It starts on first use, and again after it died, hung or was cancelled."""

import os
import socket
import subprocess
from typing import Callable, Optional

import gdb

from . import messages
from .channel import SILENCE_LIMIT_SECONDS, MessageReader, encode
from .codec import Record, from_message, to_message
from .description import PROGRAM
from .queries import answer_query
from .settings import all_settings

_CAPABILITIES = messages.Capabilities(has_unwinder=True, needs_stack_switch_frame=True)

# The wait is short, because Python notices Ctrl-C only between waits.
_WAIT_SECONDS = 0.1

_OTHER_VERSION = f"{PROGRAM} and the adapter have different versions; restart GDB"

Writer = Callable[[str], None]
# Takes a message that the engine sends for this request alone, and returns the reply if it is a query.
Listener = Callable[[Record], Optional[Record]]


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
                    [str(PROGRAM), "engine"],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
            except OSError as error:
                self._socket.close()
                raise EngineError(f"cannot start {PROGRAM}: {error.strerror}") from None

    def is_alive(self) -> bool:
        """Returns whether the engine still runs. GDB reaps every child, so only the socket can tell."""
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
            pass  # An engine that is stuck in the kernel is left behind.

    def send(self, *records: Record) -> None:
        self._socket.settimeout(SILENCE_LIMIT_SECONDS)
        try:
            self._socket.sendall(b"".join(encode(to_message(record)) for record in records), socket.MSG_NOSIGNAL)
        except OSError:
            raise EngineError("the engine died; the next command starts a new one") from None

    def receive(self) -> Record:
        self._socket.settimeout(_WAIT_SECONDS)
        silence = 0.0
        while True:
            message = self._reader.take()
            if message:
                try:
                    return from_message(message)
                except ValueError:
                    raise EngineError(_OTHER_VERSION) from None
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
    """Writes progress straight to the terminal, because GDB's pager would count it as output."""
    if os.isatty(2):
        os.write(2, text)


def _current_folder() -> str:
    try:
        return os.getcwd()
    except OSError:
        return "/"


class Engine:
    def __init__(self) -> None:
        self._connection: Optional[_Connection] = None
        self._busy = False
        # This is called once, when the running command is over.
        self.afterwards: Optional[Callable[[], None]] = None

    def is_busy(self) -> bool:
        return self._busy

    def run(
        self,
        request: Record,
        write: Writer,
        diagnose: Writer,
        terminal: bool = False,
        listen: Listener = lambda _: None,
    ) -> bool:
        """Sends one request, and returns whether it succeeded."""
        if self._busy:
            raise gdb.GdbError("symres is busy with another command")
        if self._connection is not None and not self._connection.is_alive():
            diagnose("symres: the engine died since the last command; starting a new one\n")
            self._stop()
        context = messages.Context(_current_folder(), terminal, bool(gdb.parameter("style enabled")), all_settings())
        self._busy = True
        try:
            connection = self._connection or self._start()
            connection.send(context, request)
            return _exchange_messages(connection, write, diagnose, listen)
        except EngineError as error:
            self._stop()
            diagnose(f"symres: {error}\n")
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
        self._connection.send(messages.AdapterHello(messages.VERSION, _CAPABILITIES))
        if self._connection.receive() != messages.EngineHello(messages.VERSION):
            raise EngineError(_OTHER_VERSION)
        return self._connection

    def _stop(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.close()


def _exchange_messages(connection: _Connection, write: Writer, diagnose: Writer, listen: Listener) -> bool:
    while True:
        message = connection.receive()
        if isinstance(message, messages.Done):
            return message.succeeded
        if isinstance(message, messages.Output):
            write(_as_text(message.text))
        elif isinstance(message, messages.Diagnostic):
            diagnose(_as_text(message.text))
        elif isinstance(message, messages.Progress):
            _show_progress(message.text)
        elif (reply := answer_query(message, listen)) is not None:
            connection.send(reply)


ENGINE = Engine()
