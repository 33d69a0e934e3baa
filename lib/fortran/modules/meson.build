# Meson leaves module files in a library's private folder and cannot install them from there. The
# copies get a folder of their own, so that the compiler never finds a stale one.
foreach entry : fortran_modules
  foreach source : entry[1]
    module_file = fs.stem(source) + '.mod'
    custom_target(
      output: module_file,
      command: ['cp', entry[0].full_path() + '.p' / module_file, '@OUTPUT@'],
      depends: entry[0],
      install: true,
      install_dir: get_option('includedir') / 'hlog' / 'fortran',
    )
  endforeach
endforeach
