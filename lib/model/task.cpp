#include "model/task.hpp"

#include <algorithm>
#include <utility>

namespace hlog {
namespace {

thread_local ProgressScope* innermost_scope = nullptr;
thread_local ProgressScope* scope_of_loads = nullptr;  // Its task counts the records loaded.

}  // namespace

ProgressScope::ProgressScope(Progress progress)
    : progress_(std::move(progress)), outer_(std::exchange(innermost_scope, this)) {}

ProgressScope::~ProgressScope() {
    innermost_scope = outer_;
}

Task::Task(std::uint64_t total, Units units) {
    if (innermost_scope != nullptr && !innermost_scope->measured_) {
        measured_ = innermost_scope;
        measured_->measured_ = true;
        measured_->total_ = total;
        if (units == Units::records_loaded && scope_of_loads == nullptr) {
            scope_of_loads = measured_;
        }
    }
}

Task::~Task() {
    if (measured_ != nullptr) {
        scope_of_loads = scope_of_loads == measured_ ? nullptr : scope_of_loads;
        measured_->measured_ = false;
        measured_->done_ = measured_->total_ = 0;
    }
}

void Task::advance(std::uint64_t units) {
    if (measured_ != nullptr) {
        measured_->done_ += units;
    }
    poll();
}

void Task::count_loaded(std::uint64_t records) {
    if (scope_of_loads != nullptr && scope_of_loads == innermost_scope) {
        scope_of_loads->done_ += records;
    }
}

void Task::poll() {
    const ProgressScope* const scope = innermost_scope;
    if (scope == nullptr || !scope->progress_) {
        return;
    }
    const ProgressScope silent({});  // The callback may itself read a log.
    const std::uint64_t total = scope->total_;
    scope->progress_(total == 0 ? scope->done_ : std::min(scope->done_, total), total);
}

bool Task::is_watched() {
    return innermost_scope != nullptr;
}

}  // namespace hlog
