#pragma once

/// HDF5's C calls with exceptions and owned handles.

#include <hdf5.h>

#include <string>
#include <utility>

namespace hlog::convert::h5 {

/// Raises the cause at the bottom of HDF5's error stack.
[[noreturn]] void fail();

/// Raises the error for a filter that this HDF5 lacks, with the remedy.
[[noreturn]] void fail_for_filter(const std::string& filter);

/// Returns the result of a call, unless it is negative.
template <class Result>
Result check(Result result) {
    if (result < 0) {
        fail();
    }
    return result;
}

/// Owns the handle that a call returned, of any kind.
class Handle {
public:
    explicit Handle(hid_t id) : id_(check(id)) {}
    Handle(Handle&& other) noexcept : id_(other.release()) {}
    Handle& operator=(Handle&& other) noexcept {
        std::swap(id_, other.id_);
        return *this;
    }
    ~Handle() {
        if (id_ >= 0) {
            H5Idec_ref(id_);
        }
    }

    operator hid_t() const { return id_; }

    hid_t release() { return std::exchange(id_, -1); }

private:
    hid_t id_;
};

/// While one lives, HDF5 does not print its errors.
class Quiet {
public:
    Quiet() {
        H5Eget_auto2(H5E_DEFAULT, &printer_, &data_);
        H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    }
    Quiet(const Quiet&) = delete;
    Quiet& operator=(const Quiet&) = delete;
    ~Quiet() { H5Eset_auto2(H5E_DEFAULT, printer_, data_); }

private:
    H5E_auto2_t printer_ = nullptr;
    void* data_ = nullptr;
};

}  // namespace hlog::convert::h5
