geant4_wanted = get_option('geant4')
