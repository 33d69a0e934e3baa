#pragma once

/// Marks what the shared libraries export.
#define HLOG_API __attribute__((visibility("default")))

/// Marks what was not meant for users. It keeps working; this macro silences the warning.
#ifdef HLOG_ALLOW_DEPRECATED
#define HLOG_DEPRECATED(advice)
#else
#define HLOG_DEPRECATED(advice) __attribute__((deprecated(advice)))
#endif
