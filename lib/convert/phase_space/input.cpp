#include "convert/phase_space/input.hpp"

#include <cmath>
#include <utility>

#include "convert/support.hpp"
#include "convert/text.hpp"

namespace hlog::convert::phase_space {

Input::Input(std::unique_ptr<std::istream> stream) : stream_(std::move(stream)) {
    const std::streamoff end = stream_->seekg(0, std::ios::end).tellg();
    if (end < 0) {
        raise(ErrorCode::io, "it cannot be read");
    }
    size_ = static_cast<std::uint64_t>(end);
}

std::string_view Input::ahead(std::size_t count) {
    constexpr std::uint64_t buffer_bytes = 256 << 10;
    if (offset_ >= size_) {
        return {};
    }
    if (offset_ < buffer_offset_ ||
        std::min(offset_ + count, size_) > buffer_offset_ + buffer_.size()) {
        buffer_.resize(std::min(std::max<std::uint64_t>(count, buffer_bytes), size_ - offset_));
        buffer_offset_ = offset_;
        stream_->seekg(static_cast<std::streamoff>(offset_));
        if (!stream_->read(buffer_.data(), std::ssize(buffer_))) {
            buffer_.clear();
            raise(ErrorCode::io, "it cannot be read from byte ", offset_, " on");
        }
    }
    return std::string_view(buffer_).substr(offset_ - buffer_offset_);
}

std::string_view Input::bytes(std::size_t count) {
    const std::string_view taken = ahead(count).substr(0, count);
    offset_ += taken.size();
    return taken;
}

std::optional<std::string_view> Input::line() {
    constexpr std::size_t longest_line = 64 << 10;
    constexpr std::string_view utf8_mark = "\xef\xbb\xbf";
    if (offset_ == 0) {
        const std::string_view start = ahead(utf8_mark.size());
        if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
            refuse_content("it is UTF-16 text; save it as ASCII or UTF-8");
        }
        offset_ = start.starts_with(utf8_mark) ? utf8_mark.size() : 0;
    }
    const std::string_view text = ahead(longest_line + 2);
    if (text.empty()) {
        return std::nullopt;
    }
    const auto length = static_cast<std::size_t>(
        std::ranges::find_if(text, [](char at) { return at == '\n' || at == '\r'; }) -
        text.begin());
    if (length > longest_line) {
        raise(ErrorCode::limit, "the line at byte ", offset_, " is over the limit of 64 KiB");
    }
    offset_ += text.substr(length, 2) == "\r\n" ? length + 2 : std::min(length + 1, text.size());
    return text.substr(0, length);
}

std::vector<std::string> header_lines(Input header) {
    if (header.size() > (1 << 20)) {
        raise(ErrorCode::limit, "it is over the limit of 1 MiB for a header");
    }
    std::vector<std::string> lines;
    while (const std::optional<std::string_view> line = header.line()) {
        lines.emplace_back(trimmed(*line));
    }
    return lines;
}

std::optional<double> real_in(std::string_view text) {
    return parse_number<double>(text.substr(text.starts_with('+') ? 1 : 0));
}

std::uint64_t count_in(std::string_view text, std::string_view what) {
    if (const std::optional<std::uint64_t> exact = parse_number<std::uint64_t>(text)) {
        return *exact;
    }
    const double real = real_in(text).value_or(-1);
    // 50.000 is fifty in one country, and fifty thousand in the next.
    const bool ambiguous = text.size() > 4 && text.size() < 8 && text[text.size() - 4] == '.' &&
                           text.find_first_of("eE") == std::string_view::npos && real != 0;
    if (!(real >= 0 && real < 0x1p64 && real == std::floor(real)) || ambiguous) {
        refuse_content(what, " is ", in_quotes(text), "; write it as a whole number, in digits");
    }
    return static_cast<std::uint64_t>(real);
}

}  // namespace hlog::convert::phase_space
