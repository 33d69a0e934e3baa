#!/usr/bin/env bash
# Puts conda-forge's Geant4 in the prefix that is given, with the data for electromagnetic physics
# alone. Does nothing if it is there already. Needs micromamba, and GCC 15 or later to link with.
set -euo pipefail
prefix=$1
stamp=$prefix/install_geant4.sh

cmp -s "$0" "$stamp" && exit
# What Geant4's libraries and its CMake package ask for. Its HDF5 need not be the one that hlog uses.
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    clhep=2.4.7.2 xerces-c=3.3.0 'hdf5=2.2.0=nompi*' expat=2 zlib=1.3 freetype=2.14 libgl-devel=1.7 \
    xorg-libxmu=1.3 xorg-xorgproto
# Its other dependencies are over a gigabyte of data.
micromamba install --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    --no-deps 'geant4=11.4.2=noqt*' geant4-data-emlow=8.8.0 geant4-data-ensdfstate=3.0 \
    geant4-data-photonevaporation=6.1.2
# Under these names Geant4 finds its data even where the prefix has not been activated.
for data in EMLOW8.8 ENSDFSTATE3.0; do
    ln -sfn "$data" "$prefix/share/Geant4/data/G4$data"
done
cp "$0" "$stamp"
