#!/bin/sh
# Installs source.tar in this script's folder, with uv and a Python if the image lacks them.
# The task's PATH, start-up files and packages stay as they are.
set -eu
cd "$(dirname "$0")"
unset PYTHONHOME PYTHONPATH VIRTUAL_ENV
export PATH="$PATH:$PWD/uv" UV_PYTHON_INSTALL_DIR="$PWD/python"
export UV_CACHE_DIR="${UV_CACHE_DIR:-$PWD/cache}" UV_LINK_MODE=copy

if ! command -v uv >/dev/null; then
  curl -LsSf https://astral.sh/uv/install.sh -o get-uv.sh
  UV_UNMANAGED_INSTALL="$PWD/uv" sh get-uv.sh
fi

rm -rf source venv
mkdir source
tar -xof source.tar -C source
uv venv --quiet --no-project --python '>=3.11' venv
uv pip install --quiet --python venv/bin/python --no-sources ./source
rm -rf source.tar cache
