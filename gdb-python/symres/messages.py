"""The messages between an adapter and its engine. core/protocol/messages.hpp explains each of them."""

from typing import NamedTuple, Optional, Tuple

VERSION = "4"


class Capabilities(NamedTuple):
    has_unwinder: bool = False
    needs_stack_switch_frame: bool = False
    reads_dwarf_as_lldb: bool = False
    needs_unmap_breakpoint: bool = False
    sees_launch: bool = False


class AdapterHello(NamedTuple):
    version: str = ""
    capabilities: Capabilities = Capabilities()


class EngineHello(NamedTuple):
    version: str = ""


class Setting(NamedTuple):
    name: str = ""
    value: str = ""


class Context(NamedTuple):
    folder: str = ""
    is_terminal: bool = False
    allows_color: bool = False
    settings: Tuple[Setting, ...] = ()


class RunCommand(NamedTuple):
    words: Tuple[str, ...] = ()


class Sync(NamedTuple):
    at_internal_breakpoint: bool = False


class PrepareLaunch(NamedTuple):
    program: str = ""


class NamedRegister(NamedTuple):
    name: str = ""
    value: int = 0


class UnwindRequest(NamedTuple):
    registers: Tuple[NamedRegister, ...] = ()
    is_innermost: bool = False


class CheckBacktrace(NamedTuple):
    pass


class Output(NamedTuple):
    text: bytes = b""


class Diagnostic(NamedTuple):
    text: bytes = b""


class Progress(NamedTuple):
    text: bytes = b""


class Alive(NamedTuple):
    pass


class Done(NamedTuple):
    succeeded: bool = False


class ExtraFile(NamedTuple):
    path: str = ""
    slide: int = 0
    code_address: int = 0
    replaces_own: bool = False


class PendingBreakpoint(NamedTuple):
    module: str = ""
    function: str = ""
    link_address: int = 0


class AddressRange(NamedTuple):
    begin: int = 0
    end: int = 0


class SourcePath(NamedTuple):
    recorded: str = ""
    local: str = ""


class ExceptionStop(NamedTuple):
    description: str = ""
    frame_pc: int = 0
    max_depth: int = 0


class DebuggerState(NamedTuple):
    files: Tuple[ExtraFile, ...] = ()
    breakpoints: Tuple[int, ...] = ()
    pending_breakpoints: Tuple[PendingBreakpoint, ...] = ()
    suspended_functions: Tuple[str, ...] = ()
    assisted_ranges: Tuple[AddressRange, ...] = ()
    source_paths: Tuple[SourcePath, ...] = ()
    passed_signals: Tuple[str, ...] = ()
    steps_in_place: bool = False
    uses_windows_abi: bool = False
    next_program: str = ""
    exception: Optional[ExceptionStop] = None


class CallerFrame(NamedTuple):
    cfa: int = 0
    function: int = 0
    registers: Tuple[NamedRegister, ...] = ()


class FrameHelp(NamedTuple):
    pc: int = 0
    sp: int = 0
    caller: Optional[CallerFrame] = None


class UnwindHelp(NamedTuple):
    frames: Tuple[FrameHelp, ...] = ()


class Refusal(NamedTuple):
    reason: bytes = b""


class TargetQuery(NamedTuple):
    pass


class TargetInfo(NamedTuple):
    program: str = ""
    pid: int = 0
    is_remote: bool = False
    was_attached: bool = False
    core: str = ""
    selected_thread: int = 0


class EvaluateQuery(NamedTuple):
    expression: str = ""


class Value(NamedTuple):
    number: int = 0


class PcQuery(NamedTuple):
    pass


class PcInfo(NamedTuple):
    pc: int = 0
    is_return_address: bool = False


class MemoryQuery(NamedTuple):
    address: int = 0
    size: int = 0


class MemoryContents(NamedTuple):
    data: bytes = b""


class MappingsQuery(NamedTuple):
    pass


class MappingInfo(NamedTuple):
    begin: int = 0
    end: int = 0
    file_offset: int = 0
    permissions: str = ""
    path: str = ""


class MappingList(NamedTuple):
    mappings: Tuple[MappingInfo, ...] = ()


class ThreadsQuery(NamedTuple):
    all_threads: bool = False
    register_names: Tuple[str, ...] = ()


class ThreadInfo(NamedTuple):
    thread_id: int = 0
    name: str = ""
    registers: Tuple[NamedRegister, ...] = ()


class ThreadInfoList(NamedTuple):
    threads: Tuple[ThreadInfo, ...] = ()


class OwnModulesQuery(NamedTuple):
    addresses: Tuple[int, ...] = ()


class BacktraceQuery(NamedTuple):
    max_depth: int = 0


class AddressList(NamedTuple):
    addresses: Tuple[int, ...] = ()


class CommandDescription(NamedTuple):
    name: str = ""
    summary: str = ""
    help: str = ""
    options: Tuple[str, ...] = ()
    path_options: Tuple[str, ...] = ()
    operand_words: Tuple[str, ...] = ()
    takes_expressions: bool = False


class SettingDescription(NamedTuple):
    name: str = ""
    summary: str = ""
    choices: Tuple[str, ...] = ()


class AdapterDescription(NamedTuple):
    help: str = ""
    commands: Tuple[CommandDescription, ...] = ()
    settings: Tuple[SettingDescription, ...] = ()
    wine_file_patterns: Tuple[str, ...] = ()
    register_names: Tuple[str, ...] = ()
