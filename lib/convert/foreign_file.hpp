#pragma once

/// Formats that pandas and pyarrow read come in through Python. An import only recognises them, and
/// tells the user what to type there.

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <hlog/convert.hpp>

#include "convert/python_literal.hpp"
#include "convert/support.hpp"

namespace hlog::convert {

/// A Python literal in ASCII. Bytes that are not UTF-8 are escaped as Python does in file names.
inline std::string python_name(std::string_view text) {
    std::string out = "\"";
    while (!text.empty()) {
        const char* next = text.data();
        char32_t code = Utf8::decode(next, next + text.size());
        if (code > max_code_point) {
            code = 0xdc00 + static_cast<unsigned char>(text[0]);
            next = &text[0] + 1;
        }
        if (code == '"' || code == '\\' || code == '\t') {
            out += {'\\', code == '\t' ? 't' : text[0]};
        } else if (code >= ' ' && code <= '~') {
            out += text[0];
        } else {
            out += code > 0xffff ? "\\U" : "\\u";
            for (int shift = code > 0xffff ? 28 : 12; shift >= 0; shift -= 4) {
                out += "0123456789abcdef"[(code >> shift) & 0xf];
            }
        }
        text.remove_prefix(next - text.data());
    }
    return out + "\"";
}

/// The error for such a file. `import_file` adds the rest of the line.
class ForeignFile : public Error {
public:
    /// `kind` is as in "a CSV file". `reader` is the expression that gives the file's table, and
    /// `modules` what it needs imported.
    ForeignFile(const std::filesystem::path& path, const std::string& kind, std::string modules,
                std::string reader)
        : Error(ErrorCode::not_a_log, path.string() + " is " + kind),
          modules_(std::move(modules)),
          reader_(std::move(reader)) {}

    /// The message, which ends with a line of Python that does what the import was asked to.
    [[nodiscard]] std::string advice(const std::filesystem::path& out,
                                     const ImportOptions& options) const {
        std::string line = message("import hlog, ", modules_, "; hlog.write(",
                                   python_name(out.string()), ", ", reader_);
        if (options.key) {
            line += ", key=" + python_name(*options.key);
        }
        if (options.batch_field) {
            line += ", batch_field=" + python_name(*options.batch_field);
        }
        if (options.histories) {
            line += message(", histories=", *options.histories);
        }
        std::string units;
        for (const auto& [name, unit] : options.units) {
            units += message(units.empty() ? "" : ", ", python_name(name), ": ", python_name(unit));
        }
        line += units.empty() ? "" : ", units={" + units + "}";
        return message(what(), "; convert it in Python: ", line, ")");
    }

private:
    std::string modules_;
    std::string reader_;
};

/// What the first lines of a text say about the arguments that `pandas.read_csv` needs.
class CsvDialect {
public:
    /// `start` is the beginning of a file.
    explicit CsvDialect(std::string start) {
        if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
            arguments_ += ", encoding=\"utf-16\"";
            std::erase(start.erase(0, 2), '\0');
        } else if (start.starts_with("\xef\xbb\xbf")) {
            start.erase(0, 3);
        }
        std::vector<std::string> names;  // Geant4 gives them in comments: "#column double Edep".
        std::vector<std::string_view> rows;
        bool comments = false;
        for (std::string_view rest = start; !rest.empty() && rows.size() < 2;) {
            const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
            rest.remove_prefix(std::min(line.size() + 1, rest.size()));
            if (line.starts_with("#column ")) {
                names.emplace_back(line.substr(line.rfind(' ') + 1));
            }
            comments = comments || line.starts_with('#');
            if (!line.empty() && line[0] != '#') {
                rows.push_back(line);
            }
        }
        rows.resize(2);
        const auto cuts = [&rows](std::size_t row, char sign) {
            return std::count(rows[row].begin(), rows[row].end(), sign);
        };
        const char sign = cuts(0, '\t') > 0 ? '\t' : cuts(0, ';') > 0 && names.empty() ? ';' : ',';
        is_table_ = start.find('\0') == std::string::npos && cuts(0, sign) > 0 &&
                    cuts(0, sign) == cuts(1, sign);
        arguments_ += sign == ',' ? "" : ", sep=" + python_name({&sign, 1});
        arguments_ += sign != ',' && cuts(1, ',') > 0 && cuts(1, '.') == 0 ? ", decimal=\",\"" : "";
        arguments_ += comments ? ", comment=\"#\"" : "";
        // Without names, pandas would take a first row of numbers for them.
        if (names.empty() && rows[0].find_first_of("0123456789") != std::string::npos &&
            rows[0].find_first_not_of("0123456789+-.eE,; \t") == std::string::npos &&
            parse_number<double>(rows[0].substr(0, rows[0].find_first_of(",;\t")))) {
            for (std::ptrdiff_t column = 0; column <= cuts(0, sign); ++column) {
                names.push_back(message("c", column));
            }
        }
        for (const std::string& name : names) {
            arguments_ += (&name == names.data() ? ", names=[" : ", ") + python_name(name);
        }
        arguments_ += names.empty() ? "" : "]";
    }

    /// Whether two lines have the same number of cells, and more than one.
    [[nodiscard]] bool is_table() const { return is_table_; }

    /// Those after the path, each with a comma in front.
    [[nodiscard]] const std::string& arguments() const { return arguments_; }

private:
    bool is_table_ = false;
    std::string arguments_;
};

/// Raises `ForeignFile` if `path`, which begins with `start`, is one. It is known not to be HDF5.
inline void refuse_foreign_file(const std::filesystem::path& path, const std::string& start) {
    const std::string name = python_name(path.string());
    if (start.starts_with("PAR1")) {
        throw ForeignFile(path, "a Parquet file", "pyarrow.parquet",
                          "pyarrow.parquet.read_table(" + name + ")");
    }
    if (start.starts_with("ARROW1")) {
        throw ForeignFile(path, "an Arrow file", "pyarrow.ipc",
                          "pyarrow.ipc.open_file(" + name + ").read_all()");
    }
    if (has_ending(path, ".csv.gz") || has_ending(path, ".csv.zip")) {
        throw ForeignFile(path, "a packed CSV file", "pandas", "pandas.read_csv(" + name + ")");
    }
    if (start.starts_with("PK\3\4")) {
        if (has_ending(path, ".npz") || start.find(".npy") != std::string::npos) {
            throw ForeignFile(
                path,
                "a NumPy .npz archive. If it holds one structured array, unzip it and "
                "import that. Otherwise it has an array for each column",
                "numpy, pandas", "pandas.DataFrame(dict(numpy.load(" + name + ")))");
        }
        return;
    }
    const CsvDialect csv(start);
    if (csv.is_table() || has_ending(path, ".csv") || has_ending(path, ".tsv")) {
        throw ForeignFile(path, "a CSV file", "pandas",
                          "pandas.read_csv(" + name + csv.arguments() + ")");
    }
}

}  // namespace hlog::convert
