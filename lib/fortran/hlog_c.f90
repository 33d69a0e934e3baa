!> <hlog/hlog.h> as Fortran sees it. Not for users: they have the module `hlog`.
module hlog_c
    use, intrinsic :: iso_c_binding
    implicit none

    enum, bind(C)
        enumerator :: type_int8 = 1, type_int16, type_int32, type_int64
        enumerator :: type_uint8, type_uint16, type_uint32, type_uint64
        enumerator :: type_float32, type_float64, type_boolean, type_text, type_structure
        enumerator :: type_int64_array, type_uint64_array, type_float64_array
        enumerator :: padding_blank = 2
    end enum

    type, bind(C) :: c_enumerator
        type(c_ptr) :: name
        integer(c_int64_t) :: value
    end type

    type, bind(C) :: c_field
        type(c_ptr) :: name = c_null_ptr
        integer(c_size_t) :: offset = 0
        integer(c_int) :: type = 0, padding = 0
        logical(c_bool) :: key = .false.
        type(c_ptr) :: unit = c_null_ptr
        integer(c_size_t) :: size = 0
        type(c_ptr) :: enumerators = c_null_ptr
        integer(c_size_t) :: enumerator_count = 0
        type(c_ptr) :: fields = c_null_ptr
        integer(c_size_t) :: field_count = 0
        integer(c_int64_t) :: shape(32) = 0
        integer(c_int64_t) :: reserved(4) = 0
    end type

    integer, parameter :: most_tables = 64

    type, bind(C) :: c_table
        type(c_ptr) :: name, schema
    end type

    type, bind(C) :: c_rows
        type(c_ptr) :: records
        integer(c_size_t) :: count
    end type

    type, bind(C) :: c_whole_history
        integer(c_int64_t) :: batch, id
        logical(c_bool) :: has_id
        type(c_ptr) :: rows
    end type

    type, bind(C) :: c_attribute
        type(c_ptr) :: name
        integer(c_int) :: type
        type(c_ptr) :: value
        integer(c_size_t) :: size
    end type

    type, bind(C) :: c_options
        integer(c_size_t) :: size
        integer(c_int) :: mode, allocator
        integer(c_size_t) :: block_bytes, extent_bytes, threads
        real(c_double) :: flush_interval
        integer(c_int64_t) :: rollback_to_batch
        logical(c_bool) :: sync_on_close, histories_known, grouping_known
        type(c_ptr) :: attributes
        integer(c_size_t) :: attribute_count
        type(c_ptr) :: hints
        integer(c_size_t) :: hint_count
        integer(c_int) :: compression, io
        type(c_ptr) :: precision
    end type

    type, bind(C) :: c_read_options
        integer(c_size_t) :: size
        logical(c_bool) :: checksums
        integer(c_int) :: on_damage
    end type

    type, bind(C) :: c_query
        integer(c_size_t) :: size
        integer(c_int64_t) :: history(2), batch(2), rank(2), share(2)
        type(c_ptr) :: where
        integer(c_int) :: order
        integer(c_int64_t) :: skip, limit
        integer(c_size_t) :: memory_bytes
    end type

    type, bind(C) :: c_damage
        type(c_ptr) :: message
        logical(c_bool) :: loses_data, has_block
        integer(c_int64_t) :: run, rank, thread, batch, offset, records, histories, ids(2)
        integer(c_int64_t) :: reserved(4)
    end type

    type, bind(C) :: c_list
        type(c_ptr) :: items
        integer(c_size_t) :: count
    end type

    type, bind(C) :: c_verify_options
        integer(c_size_t) :: size, memory_bytes, threads
    end type

    type, bind(C) :: c_verification
        integer(c_int) :: state
        integer(c_int64_t) :: counts(3)
        type(c_list) :: damage
        integer(c_int64_t) :: repeats
        type(c_list) :: repeated
    end type

    type, bind(C) :: c_recovery
        logical(c_bool) :: was_closed = .false.
        integer(c_int64_t) :: torn_blocks = 0, reserved(4) = 0
    end type

    ! The shapes that several functions share.
    abstract interface
        subroutine c_free(handle) bind(C)
            import
            type(c_ptr), value :: handle
        end subroutine
        integer(c_int) function c_action(handle) bind(C)
            import
            type(c_ptr), value :: handle
        end function
        integer(c_int) function c_give_number(handle, number) bind(C)
            import
            type(c_ptr), value :: handle
            integer(c_int64_t), value :: number
        end function
        integer(c_int) function c_get_number(handle, number) bind(C)
            import
            type(c_ptr), value :: handle
            integer(c_int64_t), intent(inout) :: number
        end function
        integer(c_int) function c_get_pointer(handle, pointer) bind(C)
            import
            type(c_ptr), value :: handle
            type(c_ptr), intent(out) :: pointer
        end function
        integer(c_int) function c_give_array(handle, first, count) bind(C)
            import
            type(c_ptr), value :: handle, first
            integer(c_size_t), value :: count
        end function
        integer(c_int) function c_mpi_writer_opener(comm, path, schema, options, writer) bind(C)
            import
            integer(c_int), value :: comm
            character(kind=c_char), intent(in) :: path(*)
            type(c_ptr), value :: schema
            type(c_options), intent(in) :: options
            type(c_ptr), intent(out) :: writer
        end function
        integer(c_int) function c_mpi_reader_opener(comm, path, options, reader) bind(C)
            import
            integer(c_int), value :: comm
            character(kind=c_char), intent(in) :: path(*)
            type(c_read_options), intent(in) :: options
            type(c_ptr), intent(out) :: reader
        end function
    end interface

    interface
        type(c_ptr) function c_message() bind(C, name="hlog_message")
            import
        end function
        integer(c_size_t) function c_strlen(text) bind(C, name="strlen")
            import
            type(c_ptr), value :: text
        end function
        integer(c_int) function c_schema_create(fields, field_count, record_bytes, schema) &
            bind(C, name="hlog_schema_create")
            import
            type(c_ptr), value :: fields
            integer(c_size_t), value :: field_count, record_bytes
            type(c_ptr), intent(out) :: schema
        end function
        integer(c_int) function c_schema_create_tables(tables, count, schema) &
            bind(C, name="hlog_schema_create_tables")
            import
            type(c_table), intent(in) :: tables(*)
            integer(c_size_t), value :: count
            type(c_ptr), intent(out) :: schema
        end function
        subroutine c_schema_free(schema) bind(C, name="hlog_schema_free")
            import
            type(c_ptr), value :: schema
        end subroutine
        integer(c_int) function c_writer_open(path, schema, options, writer) &
            bind(C, name="hlog_writer_open")
            import
            character(kind=c_char), intent(in) :: path(*)
            type(c_ptr), value :: schema
            type(c_options), intent(in) :: options
            type(c_ptr), intent(out) :: writer
        end function
        integer(c_int) function c_appender(writer, thread, appender) bind(C, name="hlog_appender")
            import
            type(c_ptr), value :: writer
            integer(c_size_t), value :: thread
            type(c_ptr), intent(out) :: appender
        end function
        integer(c_int) function c_append(writer, record) bind(C, name="hlog_append")
            import
            type(c_ptr), value :: writer
            type(*), intent(in) :: record
        end function
        integer(c_int) function c_append_history(writer, id, records, count) &
            bind(C, name="hlog_append_history")
            import
            type(c_ptr), value :: writer, records
            integer(c_int64_t), value :: id
            integer(c_size_t), value :: count
        end function
        integer(c_int) function c_begin_history(writer, id, history) &
            bind(C, name="hlog_begin_history")
            import
            type(c_ptr), value :: writer
            integer(c_int64_t), value :: id
            type(c_ptr), intent(out) :: history
        end function
        integer(c_int) function c_history_add(history, table, records, count) &
            bind(C, name="hlog_history_add")
            import
            type(c_ptr), value :: history, records
            integer(c_size_t), value :: table, count
        end function
        integer(c_int) function c_done(writer, id, done) bind(C, name="hlog_done")
            import
            type(c_ptr), value :: writer
            integer(c_int64_t), value :: id
            logical(c_bool), intent(inout) :: done
        end function
        integer(c_int) function c_fail(writer, reason) bind(C, name="hlog_fail")
            import
            type(c_ptr), value :: writer
            character(kind=c_char), intent(in) :: reason(*)
        end function
        subroutine c_catch_stop_signals() bind(C, name="hlog_catch_stop_signals")
        end subroutine
        logical(c_bool) function c_stop_requested() bind(C, name="hlog_stop_requested")
            import
        end function
        integer(c_int) function c_reader_open(path, options, reader) &
            bind(C, name="hlog_reader_open")
            import
            character(kind=c_char), intent(in) :: path(*)
            type(c_read_options), intent(in) :: options
            type(c_ptr), intent(out) :: reader
        end function
        integer(c_int) function c_reader_attributes(reader, attributes, count) &
            bind(C, name="hlog_reader_attributes")
            import
            type(c_ptr), value :: reader
            type(c_ptr), intent(out) :: attributes
            integer(c_size_t), intent(out) :: count
        end function
        integer(c_int) function c_reader_tables(reader, tables, count) &
            bind(C, name="hlog_reader_tables")
            import
            type(c_ptr), value :: reader
            type(c_ptr), intent(out) :: tables
            integer(c_size_t), intent(inout) :: count
        end function
        integer(c_int) function c_reader_table(reader, name, table) bind(C, name="hlog_reader_table")
            import
            type(c_ptr), value :: reader
            character(kind=c_char), intent(in) :: name(*)
            type(c_ptr), intent(out) :: table
        end function
        integer(c_int) function c_reader_walk(reader, layout, query, walk) &
            bind(C, name="hlog_reader_walk")
            import
            type(c_ptr), value :: reader, layout
            type(c_query), intent(in) :: query
            type(c_ptr), intent(out) :: walk
        end function
        integer(c_int) function c_walk_next(walk, history) bind(C, name="hlog_walk_next")
            import
            type(c_ptr), value :: walk
            type(c_ptr), intent(out) :: history
        end function
        integer(c_int) function c_reader_state(reader, state) bind(C, name="hlog_reader_state")
            import
            type(c_ptr), value :: reader
            integer(c_int), intent(out) :: state
        end function
        integer(c_int) function c_reader_count(reader, query, counts) &
            bind(C, name="hlog_reader_count")
            import
            type(c_ptr), value :: reader
            type(c_query), intent(in) :: query
            integer(c_int64_t), intent(inout) :: counts(3)
        end function
        integer(c_int) function c_reader_digest(reader, query, digest) &
            bind(C, name="hlog_reader_digest")
            import
            type(c_ptr), value :: reader
            type(c_query), intent(in) :: query
            character(kind=c_char), intent(inout) :: digest(33)
        end function
        integer(c_int) function c_reader_scan(reader, layout, query, scan) &
            bind(C, name="hlog_reader_scan")
            import
            type(c_ptr), value :: reader, layout
            type(c_query), intent(in) :: query
            type(c_ptr), intent(out) :: scan
        end function
        integer(c_int) function c_scan_read(scan, records, capacity, count) &
            bind(C, name="hlog_scan_read")
            import
            type(c_ptr), value :: scan, records
            integer(c_size_t), value :: capacity
            integer(c_size_t), intent(out) :: count
        end function
        integer(c_int) function c_schema_fields(schema, fields, count, record_bytes) &
            bind(C, name="hlog_schema_fields")
            import
            type(c_ptr), value :: schema
            type(c_ptr), intent(out) :: fields
            integer(c_size_t), intent(out) :: count, record_bytes
        end function
        integer(c_int) function c_reader_verify(reader, options, verification) &
            bind(C, name="hlog_reader_verify")
            import
            type(c_ptr), value :: reader
            type(c_verify_options), intent(in) :: options
            type(c_ptr), intent(out) :: verification
        end function
        integer(c_int) function c_recover(path, recovery) bind(C, name="hlog_recover")
            import
            character(kind=c_char), intent(in) :: path(*)
            type(c_recovery), intent(inout) :: recovery
        end function
    end interface

    ! gfortran 12 forgets `value` in a module's second call to one of these. A function that is
    ! called twice needs an interface of its own, above.
    procedure(c_free), bind(C, name="hlog_writer_free") :: c_writer_free
    procedure(c_free), bind(C, name="hlog_reader_free") :: c_reader_free
    procedure(c_free), bind(C, name="hlog_scan_free") :: c_scan_free
    procedure(c_free), bind(C, name="hlog_walk_free") :: c_walk_free
    procedure(c_free), bind(C, name="hlog_history_discard") :: c_history_discard
    procedure(c_free), bind(C, name="hlog_damage_list_free") :: c_damage_list_free
    procedure(c_free), bind(C, name="hlog_verification_free") :: c_verification_free
    procedure(c_get_pointer), bind(C, name="hlog_reader_schema") :: c_reader_schema
    procedure(c_get_pointer), bind(C, name="hlog_reader_damage") :: c_reader_damage
    procedure(c_action), bind(C, name="hlog_history_finish") :: c_history_finish
    procedure(c_action), bind(C, name="hlog_flush") :: c_flush
    procedure(c_action), bind(C, name="hlog_sync") :: c_sync
    procedure(c_give_number), bind(C, name="hlog_append_unnamed") :: c_append_unnamed
    procedure(c_give_number), bind(C, name="hlog_set_batch") :: c_set_batch
    procedure(c_get_number), bind(C, name="hlog_batch") :: c_batch
    procedure(c_get_number), bind(C, name="hlog_resumed_histories") :: c_resumed_histories
    procedure(c_give_array), bind(C, name="hlog_append_each") :: c_append_each
    procedure(c_give_array), bind(C, name="hlog_close") :: c_close
    procedure(c_mpi_writer_opener), bind(C, name="hlog_mpi_writer_open_f") :: c_mpi_writer_open
    procedure(c_mpi_reader_opener), bind(C, name="hlog_mpi_reader_open_f") :: c_mpi_reader_open
end module
