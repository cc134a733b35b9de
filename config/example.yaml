# The grids of examples/stations.cpp. Paths are relative to this file; docs/options.md lists every option.
defaults:
  cache: 64 MiB
grids:
  depth:
    file: ocean.nc
    variables: [elevation]
    interpolation: linear
    storage: distributed
