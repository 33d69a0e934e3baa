// Appends N records of 64 bytes to PATH one by one, and prints the seconds from open to close.

#include <array>
#include <chrono>
#include <cstdio>
#include <string>

#include <hlog/writer.hpp>

struct Particle {
    std::int64_t history;
    std::array<double, 3> r;
    std::array<double, 3> u;
    double energy;
};

inline auto hlog_describe(hlog::Tag<Particle>) {
    return hlog::record(hlog::key("history", &Particle::history), hlog::field("r", &Particle::r),
                        hlog::field("u", &Particle::u), hlog::field("energy", &Particle::energy));
}

int main(int argc, char** argv) {
    if (argc != 3 && argc != 4) {
        std::fputs("usage: append-cpp PATH N [FLUSH_INTERVAL]\n", stderr);
        return 2;
    }
    const std::int64_t records = std::stoll(argv[2]);
    const double interval = argc == 4 ? std::stod(argv[3]) : 0;
    const auto start = std::chrono::steady_clock::now();
    hlog::Writer<Particle> log(argv[1], {.flush_interval = interval, .sync_on_close = false});
    for (std::int64_t i = 0; i < records; ++i) {
        const auto x = static_cast<double>(i);
        log.append({i, {x, 2 * x, 3 * x}, {0, 0, 1}, 0.5 * x});
    }
    log.close();
    std::printf("%f\n",
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
