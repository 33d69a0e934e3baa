/// Any text is either refused with an `hlog::Error`, or is a filter whose bounds test never
/// skips a block with a match.

#include <cstdlib>
#include <optional>
#include <string_view>

#include <hlog/error.hpp>

#include "../query/edge_records.hpp"

namespace {

std::vector<hlog::test::EdgeBlock> make_blocks() {
    std::mt19937_64 random(1);
    std::vector<hlog::test::EdgeBlock> blocks;
    blocks.reserve(12);
    for (std::size_t i = 0; i < 12; ++i) {
        blocks.emplace_back(hlog::test::edge_records(random, 1 + i % 3));
    }
    return blocks;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const std::vector<hlog::test::EdgeBlock> blocks = make_blocks();
    std::optional<hlog::read::Expression> expression;
    try {
        expression.emplace(hlog::test::edge_filter({reinterpret_cast<const char*>(data), size}));
    } catch (const hlog::Error&) {
        return 0;
    }
    for (const hlog::test::EdgeBlock& block : blocks) {
        if (block.is_wrongly_skipped(*expression)) {
            std::abort();
        }
    }
    return 0;
}
