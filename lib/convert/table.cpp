#include <algorithm>
#include <utility>

#include <hlog/convert.hpp>
#include <hlog/converter.hpp>

#include "convert/support.hpp"
#include "model/task.hpp"

namespace hlog::convert {

namespace {

/// Another table's rows in another layout.
class ConvertedTable : public Table {
public:
    ConvertedTable(Description description, std::unique_ptr<Table> source)
        : Table(std::move(description)),
          source_(std::move(source)),
          converter_(source_->schema(), schema()) {}

private:
    void fetch(std::uint64_t first, std::size_t count, std::byte* out) override {
        rows_.resize(count * source_->schema().record_bytes());
        source_->read(first, rows_);
        converter_(rows_.data(), out, count);
    }

    std::unique_ptr<Table> source_;
    Converter converter_;
    Bytes rows_;
};

bool can_be_key(const Field& field) {
    return is_integer(field.type) && field.shape.empty();
}

[[noreturn]] void refuse_key(const std::vector<Field>& fields, const std::string& name) {
    constexpr std::size_t longest_list = 200;
    std::string candidates;
    bool exists = false;
    for (const Field& field : fields) {
        exists = exists || field.name == name;
        if (can_be_key(field) && candidates.size() < longest_list) {
            candidates += (candidates.empty() ? "" : ", ") + in_quotes(field.name);
        }
    }
    raise(ErrorCode::invalid_argument,
          "the key " + in_quotes(name) +
              (exists ? " is not a single integer; " : " is not a top-level field; ") +
              (candidates.empty() ? "no field can be the key" : "try one of " + candidates));
}

Schema keyed(const Schema& schema, const std::string& name) {
    std::vector<Field> fields = schema.packed().fields();
    for (Field& field : fields) {
        field.offset = Field::after_previous;
        field.key = field.name == name && can_be_key(field);
        if (field.key) {
            field.type = is_signed(field.type) ? Type::int64 : Type::uint64;
            field.size = sizeof(std::uint64_t);
        }
    }
    if (std::none_of(fields.begin(), fields.end(), [](const Field& field) { return field.key; })) {
        refuse_key(fields, name);
    }
    return Schema(std::move(fields));
}

}  // namespace

void Table::read(std::uint64_t first, std::span<std::byte> out) {
    const std::size_t count = out.size() / schema().record_bytes();
    if (out.size() % schema().record_bytes() != 0 || first > rows() || count > rows() - first) {
        raise(ErrorCode::invalid_argument, description_.name + ": " + std::to_string(out.size()) +
                                               " bytes from row " + std::to_string(first) +
                                               " are not whole rows among its " +
                                               std::to_string(rows()));
    }
    if (count > 0) {
        Task::poll();
        fetch(first, count, out.data());
    }
}

std::unique_ptr<Table> with_key(std::unique_ptr<Table> table, const std::string& field) {
    Description description = table->description();
    description.schema =
        with_context(description.name, [&] { return keyed(table->schema(), field); });
    return std::make_unique<ConvertedTable>(std::move(description), std::move(table));
}

}  // namespace hlog::convert
