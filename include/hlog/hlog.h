/* The C interface (C99 or later). Its names follow the C++ headers, which have the details.
 *
 * A call that can fail returns a status, and `hlog_message` then gives the cause. Calls copy
 * what they need, so arguments may be freed afterwards. A null handle or output is refused,
 * unless a call says otherwise. A handle that could not be made is null. */
#ifndef HLOG_HLOG_H
#define HLOG_HLOG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <hlog/export.hpp>

#ifdef __cplusplus
extern "C" {
#endif

/* Errors ------------------------------------------------------------------------------------- */

/** The numbers of `hlog::ErrorCode`. Running out of memory is `HLOG_LIMIT`. */
typedef enum hlog_status {
    HLOG_OK = 0,
    HLOG_INVALID_ARGUMENT = 1,
    HLOG_LIMIT = 2,
    HLOG_NOT_FOUND = 3,
    HLOG_EXISTS = 4,
    HLOG_BUSY = 5,
    HLOG_IO = 6,
    HLOG_NO_SPACE = 7,
    HLOG_NOT_A_LOG = 8,
    HLOG_UNSUPPORTED = 9,
    HLOG_DAMAGED = 10,
    HLOG_MISMATCH = 11,
    HLOG_ABORTED = 12
} hlog_status;

/** Why this thread's latest failed call failed. Never null. Valid until the thread fails again,
 * ends or calls `exit`. */
HLOG_API const char* hlog_message(void);

/** The library's version, such as "1.0.0". */
HLOG_API const char* hlog_version(void);

/** Stands for a number that is absent or unknown. */
#define HLOG_NONE UINT64_MAX

/* Schemas ------------------------------------------------------------------------------------ */

typedef enum hlog_type {
    HLOG_INT8 = 1,
    HLOG_INT16,
    HLOG_INT32,
    HLOG_INT64,
    HLOG_UINT8,
    HLOG_UINT16,
    HLOG_UINT32,
    HLOG_UINT64,
    HLOG_FLOAT32,
    HLOG_FLOAT64,
    HLOG_BOOLEAN,
    HLOG_TEXT,
    HLOG_STRUCTURE,
    HLOG_INT64_ARRAY, /**< These three are for attributes only. */
    HLOG_UINT64_ARRAY,
    HLOG_FLOAT64_ARRAY
} hlog_type;

/** How text that is shorter than its field ends in memory. */
typedef enum hlog_text_padding {
    HLOG_PADDING_TERMINATED, /**< Bytes after the first NUL are ignored. */
    HLOG_PADDING_NUL,        /**< Every byte counts, and the rest is NULs. */
    HLOG_PADDING_BLANK       /**< Trailing blanks are ignored too. */
} hlog_text_padding;

typedef struct hlog_enumerator {
    const char* name;
    int64_t value;
} hlog_enumerator;

/** One member of a record. Members that do not apply stay zero. */
typedef struct hlog_field {
    const char* name;
    size_t offset; /**< From the start of the enclosing structure. */
    hlog_type type;
    hlog_text_padding padding;
    bool key; /**< Holds the history's ID: one top-level 64-bit integer at most. */
    const char* unit;
    size_t size; /**< Bytes of one element. Required for text and for a structure. */
    const hlog_enumerator* enumerators;
    size_t enumerator_count;
    const struct hlog_field* fields; /**< The members of a structure. */
    size_t field_count;
    uint64_t shape[32];   /**< Row-major extents, up to the first 0. */
    uint64_t reserved[4]; /**< Zero. Later versions take new members from here. */
} hlog_field;

/** The fields of a record and where they lie in memory. Immutable. */
typedef struct hlog_schema hlog_schema;

/** Checks and copies `fields`. `record_bytes` is the `sizeof` of the record. */
HLOG_API hlog_status hlog_schema_create(const hlog_field* fields, size_t field_count,
                                        size_t record_bytes, hlog_schema** schema);

typedef struct hlog_table {
    const char* name;
    const hlog_schema* schema;
} hlog_table;

/** The schema of a log with these tables, for opening a writer or a walk. Calls that name no table
 * see its first. Others name one by its place, from 0. */
HLOG_API hlog_status hlog_schema_create_tables(const hlog_table* tables, size_t table_count,
                                               hlog_schema** schema);

/** Tells what a schema holds. The fields live as long as it does. */
HLOG_API hlog_status hlog_schema_fields(const hlog_schema* schema, const hlog_field** fields,
                                        size_t* field_count, size_t* record_bytes);

/** Accepts null. */
HLOG_API void hlog_schema_free(hlog_schema* schema);

/** One value that describes a whole log. */
typedef struct hlog_attribute {
    const char* name;
    /** `HLOG_INT64`, `HLOG_UINT64`, `HLOG_FLOAT64` or an array of one of those; `HLOG_TEXT`; or
     * `HLOG_UINT8` for bytes. */
    hlog_type type;
    const void* value;
    /** The bytes of text or of bytes, or the numbers in an array. For text, 0 means up to the first
     * NUL. */
    size_t size;
} hlog_attribute;

/* Writing ------------------------------------------------------------------------------------ */

typedef enum hlog_mode { HLOG_CREATE, HLOG_REPLACE, HLOG_RESUME, HLOG_CREATE_OR_RESUME } hlog_mode;
typedef enum hlog_allocator { HLOG_FETCH_ADD, HLOG_RMA, HLOG_SHARED_POINTER } hlog_allocator;
typedef enum hlog_compression { HLOG_UNCOMPRESSED, HLOG_FAST, HLOG_SMALL } hlog_compression;
typedef enum hlog_io { HLOG_BLOCKING, HLOG_BACKGROUND, HLOG_DIRECT } hlog_io;

/** `hlog::Options`. Start from `HLOG_OPTIONS_INIT`: later versions add members at the end, and
 * tell from `size` which ones the caller knows. */
typedef struct hlog_options {
    size_t size;
    hlog_mode mode;
    hlog_allocator allocator;
    size_t block_bytes;
    size_t extent_bytes;
    size_t threads;
    double flush_interval;
    uint64_t rollback_to_batch; /**< Or `HLOG_NONE`. */
    bool sync_on_close;
    bool histories_known;
    bool grouping_known;
    const hlog_attribute* attributes;
    size_t attribute_count;
    const hlog_attribute* hints; /**< MPI-IO hints; each is text. */
    size_t hint_count;
    hlog_compression compression;
    hlog_io io;
    const char* precision; /**< As in "23" or "r=23,u=15". Null keeps every bit. */
} hlog_options;

#define HLOG_OPTIONS_INIT                                                                       \
    {                                                                                           \
        sizeof(hlog_options), HLOG_CREATE, HLOG_FETCH_ADD, 0, 0, 1, 0.0, HLOG_NONE, true, true, \
            true, NULL, 0, NULL, 0, HLOG_UNCOMPRESSED, HLOG_BLOCKING, NULL                      \
    }

/** An open log, or one of its appenders. One thread at a time may use each. Only opening and
 * closing wait for other ranks. */
typedef struct hlog_writer hlog_writer;

/** Opens a log without MPI; see also <hlog/mpi/hlog.h>. Null `options` are the defaults. */
HLOG_API hlog_status hlog_writer_open(const char* path, const hlog_schema* schema,
                                      const hlog_options* options, hlog_writer** writer);

/** The appender for `thread`, which is below `threads`. It belongs to `writer`, which itself
 * appends as thread 0. Thread-safe. */
HLOG_API hlog_status hlog_appender(hlog_writer* writer, size_t thread, hlog_writer** appender);

/** Finishes a history of one record. */
HLOG_API hlog_status hlog_append(hlog_writer* writer, const void* record);

/** Finishes history `id` with `count` records, which may be none. Each must have `id` as key. */
HLOG_API hlog_status hlog_append_history(hlog_writer* writer, uint64_t id, const void* records,
                                         size_t count);

/** One table's records in a history. */
typedef struct hlog_rows {
    const void* records;
    size_t count;
} hlog_rows;

/** Finishes history `id` with the records of each table in turn. Further tables get none. */
HLOG_API hlog_status hlog_append_tables(hlog_writer* writer, uint64_t id, const hlog_rows* tables,
                                        size_t table_count);

/** A history that is built step by step. Any number may be open, but none at `hlog_set_batch`. One
 * that is open at `hlog_close` leaves nothing, and makes that fail once it has closed the log. */
typedef struct hlog_history hlog_history;

HLOG_API hlog_status hlog_begin_history(hlog_writer* writer, uint64_t id, hlog_history** history);

/** Copies `count` records to one table. Each must have the history's ID as key. */
HLOG_API hlog_status hlog_history_add(hlog_history* history, size_t table, const void* records,
                                      size_t count);

/** Appends the history through the appender that began it, and frees it even on failure. */
HLOG_API hlog_status hlog_history_finish(hlog_history* history);

/** Frees the history, which does not count. Uses its appender too. Accepts null. */
HLOG_API void hlog_history_discard(hlog_history* history);

/** Finishes `count` histories of one record each. */
HLOG_API hlog_status hlog_append_each(hlog_writer* writer, const void* records, size_t count);

/** Counts finished histories that left no record and whose IDs are not known. */
HLOG_API hlog_status hlog_append_unnamed(hlog_writer* writer, uint64_t histories);

/** What was appended then survives the death of any process. On the log itself, this and the
 * next two act on all its appenders, so no other thread may be appending. */
HLOG_API hlog_status hlog_flush(hlog_writer* writer);

/** What was appended then survives node failure and power loss. */
HLOG_API hlog_status hlog_sync(hlog_writer* writer);

/** Unless `batch` is the current one: flushes, ends the batches before it, and labels what
 * follows. Batches never decrease. */
HLOG_API hlog_status hlog_set_batch(hlog_writer* writer, uint64_t batch);

/** The current batch. After a resume it starts at the first one that may be incomplete. */
HLOG_API hlog_status hlog_batch(const hlog_writer* writer, uint64_t* batch);

/** Whether an earlier run finished history `id` in the current batch. */
HLOG_API hlog_status hlog_done(const hlog_writer* writer, uint64_t id, bool* done);

/** The histories that earlier runs finished, less those rolled back; 0 if that is unknown. */
HLOG_API hlog_status hlog_resumed_histories(const hlog_writer* writer, uint64_t* histories);

/** Flushes what it can, and makes `hlog_close` fail with `reason` on every rank. */
HLOG_API hlog_status hlog_fail(hlog_writer* writer, const char* reason);

/** Writes the index and adds rank 0's `attributes`. Collective: every rank must call it, after
 * an error too. If any rank has failed, it fails on all and the log stays unclosed. */
HLOG_API hlog_status hlog_close(hlog_writer* writer, const hlog_attribute* attributes,
                                size_t attribute_count);

/** Frees a log with its appenders. Without `hlog_close`, flushes what it can and leaves an
 * unclosed log. Never collective. Does nothing for null or an appender, and leaves the log alone
 * in a forked child. */
HLOG_API void hlog_writer_free(hlog_writer* writer);

/** From now on, SIGTERM and SIGUSR1 do not end this process, but make `hlog_stop_requested`
 * true. Replaces their handlers, so call it after `MPI_Init`. */
HLOG_API void hlog_catch_stop_signals(void);

/** Whether one of those signals has come, so that this rank should stop and close. */
HLOG_API bool hlog_stop_requested(void);

/* Reading ------------------------------------------------------------------------------------ */

typedef enum hlog_on_damage { HLOG_RAISE, HLOG_SKIP } hlog_on_damage;

/** `hlog::ReadOptions`. Start from `HLOG_READ_OPTIONS_INIT`. */
typedef struct hlog_read_options {
    size_t size;
    bool checksums;
    hlog_on_damage on_damage;
} hlog_read_options;

#define HLOG_READ_OPTIONS_INIT \
    { sizeof(hlog_read_options), true, HLOG_RAISE }

/** The numbers from `first` to `last`, both included. */
typedef struct hlog_range {
    uint64_t first;
    uint64_t last;
} hlog_range;

/** Part `index` of `count`, from 0. Each history lies whole in exactly one part. */
typedef struct hlog_share {
    uint64_t index;
    uint64_t count;
} hlog_share;

typedef enum hlog_order { HLOG_ORDER_STORED, HLOG_ORDER_BATCH, HLOG_ORDER_KEY } hlog_order;

/** `hlog::Query`. Start from `HLOG_QUERY_INIT`, which selects everything, as null does. */
typedef struct hlog_query {
    size_t size;
    hlog_range history;
    hlog_range batch;
    hlog_range rank;
    hlog_share share;
    const char* where; /**< A C-like filter, or null. */
    hlog_order order;
    uint64_t skip;
    uint64_t limit;      /**< Or `HLOG_NONE`. */
    size_t memory_bytes; /**< What `HLOG_ORDER_KEY` may use. 0 picks the default. */
} hlog_query;

#define HLOG_QUERY_INIT                                                                   \
    {                                                                                     \
        sizeof(hlog_query), {0, HLOG_NONE}, {0, HLOG_NONE}, {0, HLOG_NONE}, {0, 1}, NULL, \
            HLOG_ORDER_STORED, 0, HLOG_NONE, 0                                            \
    }

typedef struct hlog_counts {
    uint64_t records;
    uint64_t histories; /**< Finished ones, empty ones included; or `HLOG_NONE`. */
    uint64_t blocks;
} hlog_counts;

typedef enum hlog_state { HLOG_STATE_CLOSED, HLOG_STATE_UNCLOSED, HLOG_STATE_DAMAGED } hlog_state;

/** A log that is open for reading. Any number of threads may use it at once. */
typedef struct hlog_reader hlog_reader;

/** Opens a log, closed or not. Needs no MPI. Null `options` are the defaults. */
HLOG_API hlog_status hlog_reader_open(const char* path, const hlog_read_options* options,
                                      hlog_reader** reader);

/** The log's fields, packed. The schema belongs to the reader. */
HLOG_API hlog_status hlog_reader_schema(const hlog_reader* reader, const hlog_schema** schema);

/** The log's tables, packed. They belong to the reader. */
HLOG_API hlog_status hlog_reader_tables(const hlog_reader* reader, const hlog_table** tables,
                                        size_t* count);

/** A new reader, which sees only the table `name`. It may outlive `reader`. */
HLOG_API hlog_status hlog_reader_table(const hlog_reader* reader, const char* name,
                                       hlog_reader** table);

/** The attributes, by name. They belong to the reader; text ends with a NUL past its `size`. */
HLOG_API hlog_status hlog_reader_attributes(const hlog_reader* reader,
                                            const hlog_attribute** attributes, size_t* count);

/** Covers the damage that has been met so far. */
HLOG_API hlog_status hlog_reader_state(const hlog_reader* reader, hlog_state* state);

/** The records that `query` selects, and the finished histories that they stand for. */
HLOG_API hlog_status hlog_reader_count(const hlog_reader* reader, const hlog_query* query,
                                       hlog_counts* counts);

/** 32 hex digits and a NUL that depend on the selected histories alone. */
HLOG_API hlog_status hlog_reader_digest(const hlog_reader* reader, const hlog_query* query,
                                        char digest[33]);

/** Accepts null. */
HLOG_API void hlog_reader_free(hlog_reader* reader);

/** One pass over the answer to a query, for one thread. It may outlive its reader. */
typedef struct hlog_scan hlog_scan;

/** Starts to read records laid out as `layout`, whose fields are matched by name and may be a
 * subset. Null is the reader's own schema. */
HLOG_API hlog_status hlog_reader_scan(const hlog_reader* reader, const hlog_schema* layout,
                                      const hlog_query* query, hlog_scan** scan);

/** Stores the next `*count` records: `capacity` of them, unless the scan ends or fails first. */
HLOG_API hlog_status hlog_scan_read(hlog_scan* scan, void* records, size_t capacity, size_t* count);

/** Points to the records of the next history, or to the rest of the one that `hlog_scan_read`
 * stopped in, until the scan's next call. `*count` is 0 at the end. `batch` may be null. */
HLOG_API hlog_status hlog_scan_history(hlog_scan* scan, const void** records, size_t* count,
                                       uint64_t* batch);

/** Accepts null. */
HLOG_API void hlog_scan_free(hlog_scan* scan);

/** One pass over histories, empty ones included, for one thread. It may outlive its reader. */
typedef struct hlog_walk hlog_walk;

typedef struct hlog_whole_history {
    uint64_t batch;
    uint64_t id; /**< If `has_id`. */
    bool has_id;
    const hlog_rows* rows; /**< One for each table of the walk's layout. */
} hlog_whole_history;

/** Starts to read histories, with the tables and fields of `layout`, which are matched by name. A
 * plain schema stands for the first table, and null for all, packed. `where` is for the log's first
 * table. Refuses key order, `skip` and `limit`. */
HLOG_API hlog_status hlog_reader_walk(const hlog_reader* reader, const hlog_schema* layout,
                                      const hlog_query* query, hlog_walk** walk);

/** Points to the next history, until the walk's next call. Gives null at the end. */
HLOG_API hlog_status hlog_walk_next(hlog_walk* walk, const hlog_whole_history** history);

/** Accepts null. */
HLOG_API void hlog_walk_free(hlog_walk* walk);

/* Checking and recovering -------------------------------------------------------------------- */

/** `hlog::Damage`. */
typedef struct hlog_damage {
    const char* message; /**< Says what is wrong and where. */
    bool loses_data;     /**< False if all that the bytes held was found elsewhere in the file. */
    /** Whether the lost block could be identified. If not, all that follows is `HLOG_NONE`. */
    bool has_block;
    uint64_t run;
    uint64_t rank;
    uint64_t thread;
    uint64_t batch;
    uint64_t offset; /**< In the file. */
    uint64_t records;
    uint64_t histories;
    hlog_range ids; /**< The least and the greatest; both `HLOG_NONE` if it has none. */
    uint64_t reserved[4];
} hlog_damage;

typedef struct hlog_damage_list {
    const hlog_damage* items;
    size_t count;
} hlog_damage_list;

/** The damage that has been met so far. The list may outlive the reader, and must be freed. */
HLOG_API hlog_status hlog_reader_damage(const hlog_reader* reader, hlog_damage_list** list);

/** Accepts null. */
HLOG_API void hlog_damage_list_free(hlog_damage_list* list);

/** `hlog::VerifyOptions`. Start from `HLOG_VERIFY_OPTIONS_INIT`. 0 picks each default. */
typedef struct hlog_verify_options {
    size_t size;
    size_t memory_bytes;
    size_t threads;
} hlog_verify_options;

#define HLOG_VERIFY_OPTIONS_INIT \
    { sizeof(hlog_verify_options), 0, 0 }

/** A history that the log holds more than once. */
typedef struct hlog_repeated_id {
    uint64_t batch;
    uint64_t id;
} hlog_repeated_id;

typedef struct hlog_verification {
    hlog_state state;
    hlog_counts counts; /**< Of what is intact, with the records of all tables. */
    hlog_damage_list damage;
    uint64_t repeats;                 /**< Histories whose batch and ID occurred before. */
    const hlog_repeated_id* repeated; /**< The first 100 such identities. */
    size_t repeated_count;
} hlog_verification;

/** Reads the whole log and checks every rule of the format. Damage is a result, not a failure.
 * Null `options` are the defaults. The result may outlive the reader, and must be freed. */
HLOG_API hlog_status hlog_reader_verify(const hlog_reader* reader,
                                        const hlog_verify_options* options,
                                        hlog_verification** verification);

/** Frees its list of damage too. Accepts null. */
HLOG_API void hlog_verification_free(hlog_verification* verification);

typedef struct hlog_recovery {
    bool was_closed;      /**< The log had its footer, and was left alone. */
    uint64_t torn_blocks; /**< Unsynced blocks that the crash left incomplete. */
    uint64_t reserved[4];
} hlog_recovery;

/** Closes the log of a job that was killed, so that it opens without a scan. Refuses one that is
 * still being written, where that can be known, or that lacks a synced block. Call it in one
 * process only. `recovery` may be null. */
HLOG_API hlog_status hlog_recover(const char* path, hlog_recovery* recovery);

#ifdef __cplusplus
}
#endif

#endif
