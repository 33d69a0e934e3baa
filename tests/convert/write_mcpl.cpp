// write-mcpl OUT [double] [polarisation] [userflags] [universal] [stat:sum:...]...
// Writes 2000 particles through MCPL.

#include <mcpl.h>

#include <cmath>
#include <set>
#include <string>

int main(int argc, char** argv) {
    const std::set<std::string> options(argv + 2, argv + argc);
    const mcpl_outfile_t file = mcpl_create_outfile(argv[1]);
    mcpl_hdr_set_srcname(file, "a test");
    for (int line = 0; line < 11; ++line) {
        mcpl_hdr_add_comment(file, ("comment " + std::to_string(line)).c_str());
    }
    mcpl_hdr_add_comment(file, "stat:sum:primaries:                  2500.5");
    for (const std::string& option : options) {
        if (option.starts_with("stat:sum:")) {
            mcpl_hdr_add_comment(file, option.c_str());
        }
    }
    mcpl_hdr_add_data(file, "deck", 4, "a\0\xff\n");
    if (options.contains("double")) {
        mcpl_enable_doubleprec(file);
    }
    if (options.contains("polarisation")) {
        mcpl_enable_polarisation(file);
    }
    if (options.contains("userflags")) {
        mcpl_enable_userflags(file);
    }
    if (options.contains("universal")) {
        mcpl_enable_universal_pdgcode(file, 22);
        mcpl_enable_universal_weight(file, 0.1);
    }
    for (int row = 0; row < 2000; ++row) {
        const double z = std::cos(row);
        const double rest = std::sin(row);
        const mcpl_particle_t particle{row * 0.1,
                                       {0.1, 0.2, row * 0.3},
                                       {row * 1.1, -2.2, 3.3},
                                       {rest * std::cos(row * 0.7), rest * std::sin(row * 0.7), z},
                                       row * 1e-3,
                                       1.0 / (row + 1),
                                       row % 2 == 0 ? 2112 : -11,
                                       0xffffff00 + row % 7};
        mcpl_add_particle(file, &particle);
    }
    mcpl_close_outfile(file);
}
