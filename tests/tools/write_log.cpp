/// Writes a log as standard input tells it to, so that tests in Python can make any log, and
/// keep one open. logs.py is the other end. Text and records come in hex, after an "x".

#include <cstdint>
#include <iostream>
#include <span>
#include <string>
#include <vector>

#include <hlog/writer.hpp>

namespace {

template <class T = std::uint64_t>
T next() {
    T value{};
    std::cin >> value;
    return value;
}

std::string next_bytes() {
    const auto hex = next<std::string>();
    const auto digit = [&](std::size_t at) { return hex[at] - (hex[at] < 'a' ? '0' : 'a' - 10); };
    std::string bytes;
    for (std::size_t at = 1; at < hex.size(); at += 2) {
        bytes += static_cast<char>(digit(at) * 16 + digit(at + 1));
    }
    return bytes;
}

std::vector<hlog::Field> next_fields() {
    std::vector<hlog::Field> fields(next());
    for (hlog::Field& field : fields) {
        field.name = next_bytes();
        field.type = static_cast<hlog::Type>(next());
        field.size = next();
        field.unit = next_bytes();
        field.key = next<bool>();
        field.shape.resize(next());
        for (std::uint64_t& extent : field.shape) {
            extent = next();
        }
        field.enumerators.resize(next());
        for (hlog::Enumerator& enumerator : field.enumerators) {
            enumerator = {next_bytes(), next<std::int64_t>()};
        }
        field.fields = next_fields();
    }
    return fields;
}

hlog::Attribute next_attribute() {
    const auto type = next<std::string>();
    if (type == "int") {
        return next<std::int64_t>();
    }
    if (type == "float") {
        return std::stod(next<std::string>());
    }
    const std::string text = next_bytes();
    const auto bytes = std::as_bytes(std::span(text));
    return type == "str" ? hlog::Attribute(text) : hlog::Bytes(bytes.begin(), bytes.end());
}

hlog::Options next_options() {
    hlog::Options options{.block_bytes = 4096, .sync_on_close = false};
    options.mode = next<bool>() ? hlog::Mode::resume : hlog::Mode::create;
    options.histories_known = next<bool>();
    options.grouping_known = next<bool>();
    for (auto count = next(); count > 0; --count) {
        const std::string name = next_bytes();
        options.attributes[name] = next_attribute();
    }
    return options;
}

}  // namespace

int main() {
    std::ios::sync_with_stdio(false);
    const std::string path = next_bytes();
    const hlog::Schema schema(next_fields());
    hlog::RawWriter log(path, schema, next_options());
    for (std::string command; std::cin >> command;) {
        if (command == "append") {
            const auto id = next();
            const std::string records = next_bytes();
            log.append(id, records.data(), records.size() / schema.record_bytes());
        } else if (command == "append_each") {
            const std::string records = next_bytes();
            log.append_each(records.data(), records.size() / schema.record_bytes());
        } else if (command == "append_unnamed") {
            log.append_unnamed(next());
        } else if (command == "set_batch") {
            log.set_batch(next());
        } else if (command == "flush") {
            log.flush();
            std::cout << "flushed\n" << std::flush;
        } else if (command == "close") {
            log.close();
        } else {
            return 1;
        }
    }
}
