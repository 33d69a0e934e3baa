# The tests of the Geant4 adapter, which run the real toolkit.
