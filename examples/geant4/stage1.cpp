// Records the particles that leave the target:  stage1 beam.hlog 20000

#include <cstdlib>
#include <iostream>

#include <hlog/geant4.hpp>

#include "linac.hpp"

int main(int argc, char** argv) try {
    const int electrons = argc == 3 ? std::atoi(argv[2]) : 0;
    if (electrons <= 0) {
        std::cerr << "usage: stage1 OUT ELECTRONS\n";
        return 2;
    }
    const auto manager = linac::run_manager([] { return new linac::Beam; });
    hlog::geant4::Recorder recorder(argv[1], hlog::geant4::leaving("Target"), {.kill = true});
    manager->BeamOn(electrons);
    recorder.close();
} catch (const hlog::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
