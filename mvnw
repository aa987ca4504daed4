#!/usr/bin/env bash
# Runs Maven on JDK 25, whatever the default java is: the compiler plug-ins and the formatter live in Maven's own JVM.
set -euo pipefail
root=$(dirname "$(readlink -f "$0")")
. "$root/scripts/jdk.sh"
find_jdk
if ! command -v mvn >/dev/null; then
    fetch_toolchain
    PATH=$PATH:$toolchain/bin
fi
export MAVEN_OPTS="--enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow ${MAVEN_OPTS:-}"
exec mvn "$@"
