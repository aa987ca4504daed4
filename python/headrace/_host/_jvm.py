"""The Java runtime and the engine that the package carries."""

import os
import subprocess
from pathlib import Path

RUNTIME = Path(__file__).parents[1] / "_runtime"
# Settings meant for other programs, which could slow a JVM or keep it from starting.
_NOT_INHERITED = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "LD_PRELOAD")


def java_command(main_class: str, *options: str) -> list[str]:
    jars = sorted(map(str, RUNTIME.glob("lib/*.jar")))
    return [
        f"{RUNTIME}/java/bin/java",
        f"@{RUNTIME}/jvm.options",
        "-XX:+UseSerialGC",
        # Otherwise it reserves 1 GiB of addresses for classes.
        "-XX:CompressedClassSpaceSize=64m",
        *_archive_options(jars),
        *options,
        "-cp",
        ":".join(jars),
        main_class,
    ]


def _archive_options(jars: list[str]) -> list[str]:
    """The class archive suits only jars with the times that they were built with, which an installer does not keep.

    If they cannot be given those again, the JVM starts without it.
    """
    archive = RUNTIME / "lib/classes.jsa"
    try:
        built = int((RUNTIME / "lib/jar-time").read_text())
        for jar in map(Path, jars):
            if jar.stat().st_mtime != built:
                os.utime(jar, (built, built))
    except OSError:
        return []
    return [f"-XX:SharedArchiveFile={archive}", "-Xlog:cds*=off,aot*=off"] if archive.exists() else []


def start(command: list[str], *, stderr: int) -> "subprocess.Popen[bytes]":
    """A child that the terminal's signals do not reach. Its pipes have no buffers, whose locks a fork could inherit."""
    environment = {key: value for key, value in os.environ.items() if key not in _NOT_INHERITED}
    # By default glibc reserves 64 MiB of addresses for each thread.
    return subprocess.Popen(
        command,
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=environment | {"LC_ALL": "C.UTF-8", "MALLOC_ARENA_MAX": "4"},
        start_new_session=True,
    )
