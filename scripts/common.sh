# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1

# configure FOLDER [CMAKE OPTION...]
configure() {
  cmake -S . -B "$1" -G Ninja --log-level=WARNING -DGRIDCACHE_PRECOMPILE_HEADERS=ON "${@:2}"
}
