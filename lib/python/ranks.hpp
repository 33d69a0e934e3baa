#pragma once

/// Lets the ranks of an mpi4py communicator write one log, though this module links no MPI and so
/// can never load a second one. Opening and closing talk through `hlog._ranks.Ranks`; in between,
/// each rank writes its own extents through POSIX.

#include <atomic>
#include <memory>

#include "python/values.hpp"
#include "write/backend.hpp"

namespace hlog::python {

/// Takes the GIL for each call.
class PythonGroup : public write::Group {
public:
    explicit PythonGroup(py::handle ranks)
        : ranks_(ranks),
          rank_(ranks.attr("rank").cast<std::uint64_t>()),
          size_(ranks.attr("size").cast<std::uint64_t>()) {}

    [[nodiscard]] std::uint64_t rank() const override { return rank_; }
    [[nodiscard]] std::uint64_t size() const override { return size_; }

    std::uint64_t max(std::uint64_t value) override {
        const py::gil_scoped_acquire gil;
        return ranks_.attr("max")(value).cast<std::uint64_t>();
    }

    Sum sum(std::uint64_t value) override {
        const py::gil_scoped_acquire gil;
        const auto [before, total] =
            ranks_.attr("sum")(value).cast<std::pair<std::uint64_t, std::uint64_t>>();
        return {before, total};
    }

    void broadcast(Bytes& bytes, std::uint64_t root) override {
        const py::gil_scoped_acquire gil;
        bytes = bytes_of(ranks_.attr("broadcast")(to_python(bytes), root));
    }

    void send(const Bytes& bytes, std::uint64_t to) override {
        const py::gil_scoped_acquire gil;
        ranks_.attr("send")(to_python(bytes), to);
    }

    Bytes receive(std::uint64_t from) override {
        const py::gil_scoped_acquire gil;
        return bytes_of(ranks_.attr("receive")(from));
    }

    Bytes exchange(const std::map<std::uint64_t, Bytes>& messages) override {
        const py::gil_scoped_acquire gil;
        const py::dict addressed;
        for (const auto& [to, bytes] : messages) {
            addressed[py::int_(to)] = to_python(bytes);
        }
        return bytes_of(ranks_.attr("exchange")(addressed));
    }

private:
    py::handle ranks_;
    std::uint64_t rank_;
    std::uint64_t size_;
};

/// The fetch-add allocator, on a counter that the ranks of a host have mapped.
class HostAllocator : public write::Allocator {
public:
    explicit HostAllocator(py::handle ranks)
        : counter_(
              static_cast<std::uint64_t*>(py::buffer(ranks.attr("counter")).request(true).ptr)),
          host_(ranks.attr("host").cast<std::uint64_t>()),
          hosts_(ranks.attr("hosts").cast<std::uint64_t>()) {}

    std::uint64_t claim() override {
        return std::atomic_ref(*counter_).fetch_add(1) * hosts_ + host_;
    }

private:
    std::uint64_t* counter_;
    std::uint64_t host_;
    std::uint64_t hosts_;
};

/// Made with the GIL held. `ranks` must outlive it.
class RanksBackend : public write::Backend {
public:
    explicit RanksBackend(py::handle ranks) : group_(ranks), allocator_(ranks) {}

    write::Group& group() override { return group_; }

    std::unique_ptr<write::Allocator> make_allocator(const std::string& /*name*/,
                                                     std::uint64_t /*start*/,
                                                     const Options& /*options*/) override {
        return std::make_unique<HostAllocator>(allocator_);
    }

private:
    PythonGroup group_;
    HostAllocator allocator_;
};

}  // namespace hlog::python
