# Sourced by ./check and by the Python benchmarks, from the root of the clone.

python_cache=${XDG_CACHE_HOME:-$HOME/.cache}/headrace

# use_python_env NAME GROUP... activates an environment with these dependency groups of pyproject.toml. The package
# itself is used where it lies, so that clones can share the environment.
use_python_env() {
    local venv=$python_cache/$1 uv=$python_cache/uv/bin/uv groups=("${@:2}")
    if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
        echo "Headrace's Python client needs python3 to be 3.10 or later." >&2
        return 1
    fi
    if [ ! -x "$uv" ]; then
        python3 -m venv "$python_cache/uv"
        "$python_cache/uv/bin/pip" install -q uv
    fi
    [ -x "$venv/bin/python" ] || "$uv" venv -q --clear --python python3 "$venv"
    "$uv" pip install -q --system-certs --python "$venv" -r pyproject.toml "${groups[@]/#/--group=}"
    unset PYTHONDONTWRITEBYTECODE # Or every process would compile PyTorch afresh.
    export PATH=$venv/bin:$PATH PYTHONPATH=$PWD/python
}
