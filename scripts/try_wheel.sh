#!/bin/sh
# Install hexdb with no extras into a clean environment, and run the demo on a new server there.
# Usage: scripts/try_wheel.sh [PYTHON] [WHAT TO INSTALL, such as a git URL]
set -eu
folder=$(mktemp -d /tmp/hexdb-wheel-XXXXXX)
chmod 755 "$folder"
unset HEXDB_URL PYTHONPATH
export HEXDB_HOME="$folder/home"
hexdb="$folder/venv/bin/hexdb"
trap 'test ! -x "$hexdb" || "$hexdb" server stop; rm -rf "$folder"' EXIT

"${1:-python3}" -m venv "$folder/venv"
"$folder/venv/bin/pip" install --quiet --disable-pip-version-check "${2:-$(dirname "$0")/..}"
cd "$folder"
"$hexdb" demo
"$hexdb" check earth
"$hexdb" native status
test -s hexdb-demo.png
