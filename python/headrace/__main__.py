"""The `headrace` command."""

import locale
import os
import sys

from headrace._host._jvm import RUNTIME, java_command


def main() -> None:
    if sys.argv[1:2] == ["bench"]:
        os.execv(sys.executable, [sys.executable, str(RUNTIME / "bench/installed.py"), *sys.argv[2:]])
    # In an ASCII locale Java cannot name a file that has any other character.
    if locale.nl_langinfo(locale.CODESET) == "ANSI_X3.4-1968":
        os.environ["LC_ALL"] = "C.UTF-8"
    # The JVM's own warnings would land among a command's results, on standard output.
    options = "-XX:-UsePerfData", "-Xlog:disable", "-Xlog:all=warning,cds*=off,aot*=off:stderr"
    command = [*java_command("io.headrace.cli.Main", *options), *sys.argv[1:]]
    os.execv(command[0], command)


if __name__ == "__main__":
    main()
