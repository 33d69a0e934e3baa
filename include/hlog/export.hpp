#pragma once

/// Marks what the shared libraries export.
#define HLOG_API __attribute__((visibility("default")))
