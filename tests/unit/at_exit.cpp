// A program whose last use of hlog is in the destructor of a global. The statics and thread-locals
// that hlog made during main() would by then have been destroyed.

#include <cstdlib>
#include <iostream>
#include <optional>
#include <string>

#include <hlog/hlog.h>
#include <hlog/reader.hpp>
#include <hlog/writer.hpp>

#include "support/records.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test {
namespace {

constexpr std::uint64_t histories = 5000;

void require(bool holds, const char* what) {
    if (!holds) {
        std::cerr << "failed: " << what << '\n';
        std::_Exit(1);
    }
}

struct Simulation {
    TempDir directory;
    std::optional<Writer<Hit>> log;

    void begin() {
        log.emplace(directory / "run.hlog",
                    Options{.mode = Mode::replace, .compression = Compression::fast});
        for (std::uint64_t id = 0; id < histories; ++id) {
            log->append(Hit{.history = id});
        }
    }

    void end() {
        log->close();
        const Reader reader(directory / "run.hlog");
        std::uint64_t found = 0;
        for (const WholeHistory& history : reader.histories()) {
            found += history.records<Hit>(reader.tables().front().name).at(0).history == found;
        }
        require(found == histories, "the log holds every history");

        const std::string missing = directory / "missing.hlog";
        hlog_reader* none = nullptr;
        require(hlog_reader_open(missing.c_str(), nullptr, &none) != HLOG_OK, "a refusal");
        require(std::string(hlog_message()).find(missing) != std::string::npos, "its message");
    }

    ~Simulation() {
        require(*hlog_message() == '\0', "no message is left from before the exit");
        end();
    }
} simulation;

}  // namespace
}  // namespace hlog::test

int main() {
    hlog::test::simulation.begin();
    hlog::test::simulation.end();
    hlog::test::simulation.begin();
}
