openmc_wanted = get_option('openmc')
