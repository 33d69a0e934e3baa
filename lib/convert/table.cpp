#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <map>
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

/// Reads a column whose values must be whole numbers and not negative.
class WholeNumbers {
public:
    /// `role` says in messages what the column is for.
    WholeNumbers(const Table& table, const std::string& name, const std::string& role)
        : subject_(table.description().name + ": the " + role + " " + in_quotes(name)),
          schema_(table.schema()),
          column_(with_context(subject_, [&] { return schema_.column(name); })) {
        if (column_.field->type == Type::text) {
            raise(ErrorCode::invalid_argument, subject_, " is text, not a number");
        }
    }

    /// `number` is that of the row, for the message.
    std::uint64_t operator()(const std::byte* row, std::uint64_t number) const {
        const Value value = column_.value(row);
        if (const auto* const real = std::get_if<double>(&value)) {
            // Past this, a float may stand for several integers.
            const double exact = column_.field->type == Type::float32 ? 0x1p24 : 0x1p53;
            if (!(*real >= 0 && *real < exact && *real == std::floor(*real))) {
                refuse(*real, number);
            }
            return static_cast<std::uint64_t>(*real);
        }
        if (const auto* const with_sign = std::get_if<std::int64_t>(&value)) {
            if (*with_sign < 0) {
                refuse(*with_sign, number);
            }
            return static_cast<std::uint64_t>(*with_sign);
        }
        return std::get<std::uint64_t>(value);
    }

private:
    template <class Number>
    [[noreturn]] void refuse(Number value, std::uint64_t row) const {
        char text[32];
        raise(ErrorCode::invalid_argument, subject_, " is ",
              std::string(text, std::to_chars(text, std::end(text), value).ptr), " in row ", row,
              ", but must be an exact whole number, 0 or more");
    }

    std::string subject_;
    Schema schema_;
    Column column_;
};

/// Another table's rows, each behind a key that is a copy of one of its columns.
class KeyFromColumn : public Table {
public:
    KeyFromColumn(std::unique_ptr<Table> source, const std::string& column)
        : Table(with_key_field(source->description())),
          source_(std::move(source)),
          ids_(*source_, column, "key") {}

private:
    static Description with_key_field(Description description) {
        std::vector<Field> fields = description.schema.fields();
        for (Field& field : fields) {
            field.offset += sizeof(std::uint64_t);
        }
        fields.insert(fields.begin(), {.name = "history", .type = Type::uint64, .key = true});
        description.schema = with_context(description.name, [&] {
            return Schema(fields, description.schema.record_bytes() + sizeof(std::uint64_t));
        });
        return description;
    }

    void fetch(std::uint64_t first, std::size_t count, std::byte* out) override {
        const std::size_t row_bytes = source_->schema().record_bytes();
        rows_.resize(count * row_bytes);
        source_->read(first, rows_);
        for (std::size_t row = 0; row < count; ++row) {
            const std::uint64_t id = ids_(&rows_[row * row_bytes], first + row);
            std::memcpy(out, &id, sizeof id);
            out = std::copy_n(&rows_[row * row_bytes], row_bytes, out + sizeof id);
        }
    }

    std::unique_ptr<Table> source_;
    WholeNumbers ids_;
    Bytes rows_;
};

/// Another table's rows, batch by batch as its description says.
class BatchedTable : public Table {
public:
    BatchedTable(Description description, std::unique_ptr<Table> source)
        : Table(std::move(description)), source_(std::move(source)) {}

    /// Copies each row to its place in a scratch file, from which all later reads come.
    void sort(const WholeNumbers& batch_of) {
        std::map<std::uint64_t, std::uint64_t> next_row;
        std::uint64_t row = 0;
        for (const Batch& batch : description().batches) {
            next_row[batch.number] = std::exchange(row, row + batch.rows);
        }
        const io::ScratchDirectory folder;  // The file lives on without a name.
        sorted_.open(folder / "rows",
                     std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary);
        row = 0;
        for_each_piece(*source_, 0, rows(), [&](std::span<const std::byte> piece) {
            std::map<std::uint64_t, Bytes> parts;
            for (std::size_t at = 0; at < piece.size(); at += row_bytes_) {
                Bytes& part = parts[batch_of(&piece[at], row++)];
                part.insert(part.end(), &piece[at], &piece[at] + row_bytes_);
            }
            for (const auto& [batch, part] : parts) {
                sorted_.seekp(static_cast<std::streamoff>(next_row[batch] * row_bytes_));
                sorted_.write(reinterpret_cast<const char*>(part.data()), std::ssize(part));
                next_row[batch] += part.size() / row_bytes_;
            }
            require(sorted_.flush().good());
            return true;
        });
    }

private:
    static void require(bool success) {
        if (!success) {
            with_context("cannot sort by batch in TMPDIR", fail_with_errno);
        }
    }

    void fetch(std::uint64_t first, std::size_t count, std::byte* out) override {
        if (!sorted_.is_open()) {
            return source_->read(first, {out, count * row_bytes_});
        }
        sorted_.seekg(static_cast<std::streamoff>(first * row_bytes_));
        sorted_.read(reinterpret_cast<char*>(out),
                     static_cast<std::streamsize>(count * row_bytes_));
        require(sorted_.good());
    }

    std::unique_ptr<Table> source_;
    std::size_t row_bytes_ = schema().record_bytes();
    std::fstream sorted_;
};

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
    const std::vector<Field>& fields = table->schema().fields();
    if (field.ends_with(']') &&
        std::ranges::none_of(fields, [&](const Field& one) { return one.name == field; })) {
        return std::make_unique<KeyFromColumn>(std::move(table), field);
    }
    Description description = table->description();
    description.schema =
        with_context(description.name, [&] { return keyed(table->schema(), field); });
    return std::make_unique<ConvertedTable>(std::move(description), std::move(table));
}

bool apply_batch_field(std::unique_ptr<Table>& table, const std::string& column,
                       const Progress& progress) {
    const WholeNumbers batch_of(*table, column, "batch field");
    const std::size_t row_bytes = table->schema().record_bytes();
    std::map<std::uint64_t, std::uint64_t> rows_by_batch;
    auto latest = rows_by_batch.end();
    bool ascend = true;
    std::uint64_t row = 0;
    for_each_piece(*table, 0, table->rows(), [&](std::span<const std::byte> piece) {
        for (std::size_t at = 0; at < piece.size(); at += row_bytes) {
            const std::uint64_t batch = batch_of(&piece[at], row++);
            if (latest == rows_by_batch.end() || batch != latest->first) {
                latest = rows_by_batch.try_emplace(batch).first;
                ascend = ascend && batch == rows_by_batch.rbegin()->first;
            }
            ++latest->second;
        }
        if (progress) {
            progress(row, table->rows());
        }
        return true;
    });

    // The file's own batches have their counts of histories, so they stay if they are the same.
    std::map<std::uint64_t, std::uint64_t> stated;
    Description description = table->description();
    for (const Batch& batch : description.batches.empty()
                                  ? std::vector<Batch>{{.rows = table->rows()}}
                                  : description.batches) {
        if (batch.rows != 0) {
            stated[batch.number] = batch.rows;
        }
    }
    if (ascend && stated == rows_by_batch) {
        return false;
    }
    description.batches.clear();
    for (const auto& [number, rows] : rows_by_batch) {
        description.batches.push_back({number, rows});
    }
    auto batched = std::make_unique<BatchedTable>(std::move(description), std::move(table));
    if (!ascend) {
        batched->sort(batch_of);
    }
    table = std::move(batched);
    return true;
}

}  // namespace hlog::convert
