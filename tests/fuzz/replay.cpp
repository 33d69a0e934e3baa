// Stands in for libFuzzer: gives a target each file in the folders named on the command line.

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

int main(int argc, char** argv) {
    int inputs = 0;
    for (int folder = 1; folder < argc; ++folder) {
        for (const auto& entry : std::filesystem::directory_iterator(argv[folder])) {
            std::vector<std::uint8_t> input(entry.file_size());
            std::ifstream file(entry.path(), std::ios::binary);
            file.exceptions(std::ios::failbit);
            file.read(reinterpret_cast<char*>(input.data()),
                      static_cast<std::streamsize>(input.size()));
            std::fprintf(stderr, "%s\n", entry.path().c_str());
            LLVMFuzzerTestOneInput(input.data(), input.size());
            ++inputs;
        }
    }
    return inputs > 0 ? 0 : 1;
}
