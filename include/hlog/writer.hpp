#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <hlog/appender.hpp>
#include <hlog/attributes.hpp>
#include <hlog/error.hpp>
#include <hlog/export.hpp>
#include <hlog/options.hpp>
#include <hlog/record.hpp>
#include <hlog/schema.hpp>
#include <hlog/stop.hpp>

namespace hlog {

namespace detail {
class OpenLog;

template <class>
using NameOf = std::string_view;

/// A name for the table of each struct, as in `{"source", "hits"}`.
template <class... T>
struct TableNames {
    TableNames(NameOf<T>... names) : schemas{TableSchema{std::string(names), schema_of<T>()}...} {}

    TableSchemas schemas;
};

}  // namespace detail

/// Writes a log whose schema is known at run time. It appends as its own appender 0.
///
/// Except for `appender`, the calls declared here act on all appenders, so no other thread may
/// be appending during them. A moved-from writer can only be destroyed or assigned to.
///
/// In a forked child, calls that would write raise an error, and the destructor does nothing.
class HLOG_API RawWriter : protected RawAppender {
public:
    /// Opens a log without MPI. <hlog/mpi/writer.hpp> opens one for many ranks.
    RawWriter(const std::filesystem::path& path, const Schema& schema, const Options& options = {});
    RawWriter(const std::filesystem::path& path, const TableSchemas& tables,
              const Options& options = {});
    explicit RawWriter(std::unique_ptr<detail::OpenLog> log);
    RawWriter(RawWriter&& other) noexcept;
    RawWriter& operator=(RawWriter&& other) noexcept;

    /// Without `close()`, flushes what it can and leaves an unclosed log. Never collective.
    ~RawWriter();

    using RawAppender::append;
    using RawAppender::append_each;
    using RawAppender::append_unnamed;
    using RawAppender::batch;
    using RawAppender::begin_history;
    using RawAppender::done;

    /// The appender for `thread`, which is below `Options::threads`. Thread-safe.
    [[nodiscard]] RawAppender appender(std::size_t thread);

    void flush();
    void sync();
    void set_batch(std::uint64_t batch);

    /// The histories that earlier runs finished, less those rolled back; 0 if that is unknown.
    [[nodiscard]] std::uint64_t resumed_histories() const;

    /// Flushes what it can, and makes `close()` raise `reason` on every rank.
    void fail(const std::string& reason) noexcept;

    /// Writes the index, and adds rank 0's `attributes`. Collective; a second call does nothing.
    /// If any rank has failed, all ranks raise its error and the log stays unclosed. If any has
    /// begun a history and neither finished nor discarded it, all raise, but the log is closed.
    void close(const Attributes& attributes = {});

    /// Runs `work()` and then closes, even if it throws, so that no rank is left waiting and
    /// all raise the same error. `work` must not itself wait for other ranks.
    template <class Work>
    void close_after(Work&& work) {
        try {
            std::forward<Work>(work)();
        } catch (const std::exception& error) {
            fail(error.what());
        } catch (...) {
            fail("an exception of unknown type");
        }
        close();
    }

private:
    std::unique_ptr<detail::OpenLog> log_;
};

/// Writes a log of a described struct, or with a table for each of several, without MPI. See
/// `RawWriter` and `RawAppender`.
template <class T, class... More>
class Writer : public detail::Typed<T, RawWriter, More...> {
public:
    explicit Writer(const std::filesystem::path& path, const Options& options = {})
        : Writer(RawWriter(path, schema_of<T>(), options)) {
        static_assert(sizeof...(More) == 0, "hlog: give each of the tables a name");
    }

    template <std::size_t Others = sizeof...(More), class = std::enable_if_t<Others != 0>>
    Writer(const std::filesystem::path& path, const detail::TableNames<T, More...>& names,
           const Options& options = {})
        : Writer(RawWriter(path, names.schemas, options)) {}

    [[nodiscard]] Appender<T, More...> appender(std::size_t thread) {
        return Appender<T, More...>(RawWriter::appender(thread));
    }

protected:
    explicit Writer(RawWriter raw) : detail::Typed<T, RawWriter, More...>(std::move(raw)) {}
};

/// What `recover` did.
struct Recovery {
    bool was_closed = false;        ///< The log had its footer, and was left alone.
    std::uint64_t torn_blocks = 0;  ///< Unsynced blocks that the crash left incomplete.
};

/// Appends a footer to an unclosed log, so that it opens without a scan. Refuses a log that is
/// still being written, where that can be known, and one in which a synced block is missing. It
/// does not read the records of synced blocks: `Reader::verify` does.
HLOG_API Recovery recover(const std::filesystem::path& path);

}  // namespace hlog
