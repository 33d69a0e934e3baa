#pragma once

#include <memory>
#include <vector>

#include <hlog/writer.hpp>

/// Either a log, which owns `log` and `appenders`, or one of those appenders.
struct hlog_writer {
    hlog::RawAppender appender;
    hlog_writer* owner = nullptr;
    std::unique_ptr<hlog::RawWriter> log{};
    std::vector<hlog_writer> appenders{};
};
