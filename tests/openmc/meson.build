# The tests of the OpenMC adapter, which run the real program.
