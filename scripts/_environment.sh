# Sourced by the other scripts: makes .venv in the clone, and defines `install`.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
[ -x .venv/bin/python ] || "${PYTHON:-python3}" -m venv .venv
export PATH="$PWD/.venv/bin:$PATH" VIRTUAL_ENV="$PWD/.venv"
# Tests and benchmarks start many interpreters, and none should have to compile the SDKs afresh.
unset PYTHONDONTWRITEBYTECODE

install() {
    # uv resolves the many optional SDKs in seconds, where pip takes minutes.
    [ -x .venv/bin/uv ] || python -m pip install --quiet --disable-pip-version-check uv
    uv pip install --quiet "$@"
}
