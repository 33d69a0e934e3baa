// Replays a log of particles, and records their steps in the tank:  stage2 beam.hlog dose.hlog

#include <iostream>

#include <Randomize.hh>

#include <hlog/geant4.hpp>

#include "linac.hpp"

int main(int argc, char** argv) try {
    if (argc != 3) {
        std::cerr << "usage: stage2 IN OUT\n";
        return 2;
    }
    G4Random::setTheSeed(2);  // Not the random numbers of the first stage again.
    hlog::geant4::Source source(argv[1]);
    const auto manager = linac::run_manager([&] { return source.action(); });
    hlog::geant4::Recorder recorder(argv[2], hlog::geant4::inside("Tank"));
    source.replay();
    recorder.close();
} catch (const hlog::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
