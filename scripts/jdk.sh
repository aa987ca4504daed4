# Sourced by the launchers. What the machine lacks is fetched into the user's cache, and nothing else is changed.

toolchain=${XDG_CACHE_HOME:-${HOME:-}/.cache}/headrace/toolchain

is_recent_jdk() {
    local major
    [ -x "$1/bin/javac" ] && [ -r "$1/release" ] || return 1
    major=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$1/release")
    [ "${major:-0}" -ge 25 ]
}

fetch_toolchain() {
    "$(dirname "${BASH_SOURCE[0]}")/fetch-toolchain" "$toolchain" </dev/null >&2 && return 0
    cat >&2 <<'MESSAGE'
Headrace builds with JDK 25 and Maven, and could not fetch them, which needs the network and Python 3.10 with venv.
Install them, for example with
    sudo apt install openjdk-25-jdk-headless maven
    conda install -c conda-forge openjdk=25 maven
or set JAVA_HOME to a JDK that you have, and put mvn on the PATH.
MESSAGE
    return 1
}

# Exports JAVA_HOME as a JDK 25 or later.
find_jdk() {
    local on_path candidate
    on_path=$(readlink -f "$(command -v javac)" 2>/dev/null) || true
    for candidate in "${JAVA_HOME:-}" "${on_path%/bin/javac}" /usr/lib/jvm/* /opt/java/* \
        "${HOME:-}"/.sdkman/candidates/java/* "${HOME:-}"/.jdks/* "${CONDA_PREFIX:-}/lib/jvm"; do
        if is_recent_jdk "$candidate"; then
            export JAVA_HOME=$candidate
            return 0
        fi
    done
    fetch_toolchain && export JAVA_HOME=$toolchain/lib/jvm
}
