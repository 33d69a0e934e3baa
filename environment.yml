# All that building and testing hlog needs, without root: see docs/installing.md.
name: hlog
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - fortran-compiler
  - meson >=1.0
  - ninja
  - pkg-config
  - libboost-headers
  - xxhash >=0.8
  - zstd >=1.4
  - mpich
  # The programs
  - cli11
  - fmt=11.0.2  # OpenMC's package overwrites fmt's headers with those of this release.
  - nlohmann_json
  - hdf5
  - mcpl
  # The Python package
  - python >=3.9
  - pip
  - meson-python
  - pybind11
  - numpy
  - pandas
  - matplotlib-base
  - mpi4py
  - pyarrow
  - dask-core
  # hlog-openmc
  - openmc=0.15.3=nodagmc_mpi_mpich*
  # The tests
  - cmake
  - distributed
  - doctest
  - git
  - h5py
  - pytest
  - python-duckdb
  - python-xxhash
  - uhi
  - zstandard
