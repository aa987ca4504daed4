"""Builds the C core, and puts the engine and a Java runtime in the package."""

import re
import shutil
import subprocess
import zipfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py
from setuptools.errors import ExecError

ROOT = Path(__file__).resolve().parent
OPTIONS = ROOT / "jvm.options"
LIBRARY = ROOT / "cli/target/launcher"
BENCH = ROOT / "perf/python"
RELAY_BENCH = ["installed.py", "harness.py", "relay.py", "redis_peer.py"]
CODECS = ["lz4-java.jar", "snappy-java.jar", "zstd-jni.jar"]
NATIVE = re.compile(r"\.(so|dll|dylib|a)$")
LINUX = re.compile(r"linux/(amd64|x86_64|aarch64)/", re.IGNORECASE)

# Chronicle Map refuses to start without the compiler, though it has nothing to compile.
# The Parquet reader defines JFR events.
JAVA_MODULES = (
    "java.logging,java.management,java.naming,java.sql,"
    "jdk.compiler,jdk.httpserver,jdk.jfr,jdk.management,jdk.net,jdk.unsupported,jdk.zipfs"
)


def run(*command: str | Path) -> str:
    result = subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        raise ExecError(f"{result.stdout}\nCould not build the engine: see above.")
    return result.stdout


class BuildWithEngine(build_py):  # type: ignore[misc]
    """A build in place links to the JDK and to the jars in the clone. Any other gets copies."""

    def run(self) -> None:
        super().run()
        jdk = Path(run("bash", "-c", '. scripts/jdk.sh && find_jdk && printf %s "$JAVA_HOME"'))
        run("bash", "headrace", "--version")  # The launcher builds the jars if they are stale.
        in_place = self.editable_mode or self.get_finalized_command("build_ext").inplace
        runtime = (ROOT / "python" if in_place else Path(self.build_lib).resolve()) / "headrace/_runtime"
        shutil.rmtree(runtime, ignore_errors=True)
        runtime.mkdir()
        if in_place:
            (runtime / "java").symlink_to(jdk)
            (runtime / OPTIONS.name).symlink_to(OPTIONS)
            (runtime / "lib").symlink_to(LIBRARY)
            (runtime / "bench").symlink_to(BENCH)
        else:
            link_java(jdk, runtime / "java")
            shutil.copy(OPTIONS, runtime)
            shutil.copytree(LIBRARY, runtime / "lib", ignore=shutil.ignore_patterns("classes.*", "fingerprint"))
            for codec in CODECS:
                keep_linux_libraries(runtime / "lib" / codec)
                shutil.copystat(LIBRARY / codec, runtime / "lib" / codec)
            archive_classes(runtime)
            (runtime / "bench").mkdir()
            for module in RELAY_BENCH:
                shutil.copy(BENCH / module, runtime / "bench")


def keep_linux_libraries(jar: Path) -> None:
    """Drops the native libraries of other systems and processors, which are most of a codec's jar."""
    with zipfile.ZipFile(jar) as whole:
        entries = [(entry, whole.read(entry)) for entry in whole.infolist()]
    with zipfile.ZipFile(jar, "w") as slim:
        for entry, content in entries:
            if not NATIVE.search(entry.filename) or LINUX.search(entry.filename):
                slim.writestr(entry, content)


def link_java(jdk: Path, target: Path) -> None:
    if can_link(jdk):
        run(jdk / "bin/jlink", "--add-modules", JAVA_MODULES, "--no-header-files", "--no-man-pages", "--output", target)
    else:
        shutil.copytree(jdk, target, ignore=shutil.ignore_patterns("include", "man", "fonts", "src.zip", "*.jsa"))
    run(target / "bin/java", "-Xshare:dump")
    (target / "lib/ct.sym").unlink()  # Only for compiling to older releases.


def can_link(jdk: Path) -> bool:
    """Some builds, such as conda-forge's, come with neither of the two things that jlink can cut a runtime from."""
    return (jdk / "jmods").is_dir() or "Linking from run-time image enabled" in run(jdk / "bin/jlink", "--help")


def archive_classes(runtime: Path) -> None:
    """The launcher's archive suits only the whole JDK. This one needs the jars as they will stay, times included."""
    jars = ":".join(sorted(map(str, runtime.glob("lib/*.jar"))))
    java = runtime / "java/bin/java", f"@{OPTIONS}", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-cp", jars
    run("bash", "scripts/archive-classes", runtime / "lib/classes.jsa", "commands", *java)


class BuildForEveryPython(build_ext):  # type: ignore[misc]
    def get_ext_filename(self, fullname: str) -> str:
        """Python 3.15 would add the platform to the suffix, and earlier ones would not find the file."""
        return fullname.replace(".", "/") + ".abi3.so"


setup(
    cmdclass={"build_py": BuildWithEngine, "build_ext": BuildForEveryPython},
    ext_modules=[
        Extension(
            "headrace._core",
            sources=sorted(map(str, Path("python/core").glob("*.c"))),
            depends=sorted(map(str, Path("python/core").glob("*.h"))),
            define_macros=[("_GNU_SOURCE", "1")],
            extra_compile_args=["-std=gnu11", "-fvisibility=hidden"],
            py_limited_api=True,
        )
    ],
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
