"""press_tab.py SHELL SHARE WORDS...: types `symres WORDS` and Tab at that shell, and prints what symres would get."""
import os
import pty
import select
import sys
import termios
import time

shell, share, *typed = sys.argv[1:]
record = os.path.abspath(f"{shell}.txt")
command, setup = {
    "bash": (["bash", "--norc"], f"source {share}/bash-completion/completions/symres; "
                                 f"symres() {{ echo $* >>{record}; }}"),
    "zsh": (["zsh", "-f"], f"fpath+={share}/zsh/site-functions; autoload compinit; compinit -uD; "
                           f"symres() {{ echo $* >>{record}; }}"),
    "fish": (["fish", "--private", "--no-config"],
             f"source {share}/fish/vendor_completions.d/symres.fish; function symres; echo $argv >>{record}; end"),
}[shell]
child, terminal = pty.fork()
if child == 0:
    os.execvpe(command[0], command, {**os.environ, "HOME": os.getcwd(), "TERM": "xterm"})


def is_editing():
    """Until its line editor is back, the terminal would take the Tab for itself."""
    return not termios.tcgetattr(terminal)[3] & termios.ICANON


def enter(line, lines_expected):
    os.write(terminal, line.encode() + b"\n")
    deadline = time.time() + 60
    while not os.path.exists(record) or len(open(record).readlines()) < lines_expected or not is_editing():
        if time.time() > deadline:
            sys.exit(f"{shell} did not run: {line}")
        if select.select([terminal], [], [], 0.2)[0]:
            os.read(terminal, 65536)


enter(setup + "; symres ready", 1)
for number, words in enumerate(typed):
    enter(f"symres {words}\t", number + 2)
os.close(terminal)
os.waitpid(child, 0)
print("".join(open(record).readlines()[1:]), end="")
