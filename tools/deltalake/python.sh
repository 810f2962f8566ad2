#!/usr/bin/env bash
# Runs a Python that has the deltalake package. With --install, it first gets one from conda-forge.
# That package is built for x86_64 only, so other machines run it under QEMU.
set -euo pipefail
export RUST_BACKTRACE=0
prefix="${MW_TOOLS:-$HOME/.cache/mw}/deltalake"
emulated=$([ "$(uname -m)" = x86_64 ] || echo yes)

if [ "${1:-}" = --install ]; then
  [ -z "$emulated" ] || "$(dirname "$0")/../scripts/apt-install.sh" qemu-user-static libc6-amd64-cross
  [ ! -e "$prefix/installed" ] || exit 0
  CONDA_OVERRIDE_GLIBC=2.36 micromamba create --yes --quiet --prefix "$prefix" --no-pyc \
    --platform linux-64 --override-channels --channel conda-forge python=3.12 deltalake=1.5.0 pyarrow
  exec touch "$prefix/installed"
fi

[ -n "$emulated" ] || exec "$prefix/bin/python" "$@"
exec qemu-x86_64-static -L /usr/x86_64-linux-gnu "$prefix/bin/python" "$@"
