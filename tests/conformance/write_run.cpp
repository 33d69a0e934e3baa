// Performs one scripted run without MPI or, given no script, recovers the log.

#include <fstream>
#include <iostream>

#include "script.hpp"

int main(int argc, char** argv) {
    if (argc != 2 && argc != 3) {
        std::cerr << "usage: write-run FILE [SCRIPT]\n";
        return 2;
    }
    try {
        if (argc == 2) {
            hlog::recover(argv[1]);
            return 0;
        }
        std::ifstream script(argv[2]);
        hlog::test::perform(script, 0, [&](const auto& tables, const auto& options) {
            return hlog::RawWriter(argv[1], tables, options);
        });
    } catch (const hlog::Error& error) {
        std::cerr << error.what() << '\n';
        return error.code() == hlog::ErrorCode::damaged ? 3 : 2;
    }
}
