#!/bin/sh
# Install hexdb with no extras into a clean environment, and run the demo on a new server there.
# Each dependency is held to its lower bound, since the other tests run on the latest.
# Usage: scripts/try_wheel.sh [PYTHON] [WHAT TO INSTALL, such as a git URL]
set -eu
root=$(dirname "$0")/..
folder=$(mktemp -d /tmp/hexdb-wheel-XXXXXX)
chmod 755 "$folder"
unset HEXDB_URL PYTHONPATH
export HEXDB_HOME="$folder/home"
hexdb="$folder/venv/bin/hexdb"
trap 'test ! -x "$hexdb" || "$hexdb" server stop; rm -rf "$folder"' EXIT

"${1:-python3}" -m venv "$folder/venv"
"$folder/venv/bin/python" - "$root/pyproject.toml" > "$folder/lowest.txt" <<'END'
import sys, tomllib
with open(sys.argv[1], "rb") as file:
    print("\n".join(tomllib.load(file)["project"]["dependencies"]).replace(">=", "=="))
END
"$folder/venv/bin/pip" install --quiet --disable-pip-version-check \
    --requirement "$folder/lowest.txt" "${2:-$root}"
cd "$folder"
"$hexdb" demo
"$hexdb" check earth
"$hexdb" native status
test -s hexdb-demo.png
