!> Writing a log. <hlog/hlog.h> has the contract of each call.
module hlog_writers
    use hlog_attributes
    use hlog_c
    use hlog_errors
    use hlog_histories
    use hlog_memory
    use hlog_schemas
    implicit none
    private
    public :: hlog_options, hlog_writer, open_writer, open_serial_writer
    public :: hlog_catch_stop_signals, hlog_stop_requested

    integer, parameter, public :: hlog_create = 0, hlog_replace = 1, hlog_resume = 2, &
        hlog_create_or_resume = 3
    integer, parameter, public :: hlog_fetch_add = 0, hlog_rma = 1, hlog_shared_pointer = 2
    integer, parameter, public :: hlog_uncompressed = 0, hlog_fast = 1, hlog_small = 2
    integer, parameter, public :: hlog_blocking = 0, hlog_background = 1, hlog_direct = 2

    !> Stands for a number that is absent or unknown.
    integer(c_int64_t), parameter, public :: hlog_none = -1

    !> `hlog::Options`, as in `hlog_options(mode=hlog_replace, threads=4)`.
    type :: hlog_options
        integer :: mode = hlog_create
        type(hlog_attribute), allocatable :: attributes(:)
        integer :: allocator = hlog_fetch_add
        integer(c_size_t) :: block_bytes = 0, extent_bytes = 0
        integer :: threads = 1
        real(c_double) :: flush_interval = 0
        logical :: sync_on_close = .true.
        integer(c_int64_t) :: rollback_to_batch = hlog_none
        logical :: histories_known = .true., grouping_known = .true.
        type(hlog_attribute), allocatable :: hints(:)
        integer :: compression = hlog_uncompressed
        character(len=:), allocatable :: precision  !< As in "23" or "r=23,u=15".
        integer :: io = hlog_blocking
    end type

    !> An open log, or one of its appenders. One thread at a time may use each. It is a handle:
    !> after `close`, no copy of it and none of its appenders may be used.
    type :: hlog_writer
        private
        type(c_ptr) :: handle = c_null_ptr
        ! For each table. No type has this size, so a closed writer refuses all.
        integer :: record_bits(most_tables) = -1
    contains
        procedure, private, non_overridable :: append_one, append_int64, append_int32
        procedure, private, non_overridable :: unnamed_int64, unnamed_int32
        procedure, private, non_overridable :: set_batch_int64, set_batch_int32
        procedure, private, non_overridable :: done_int64, done_int32
        procedure, private, non_overridable :: begin_int64, begin_int32
        !> `append(record)` finishes a history of one record; `append(id, records)`, of any number.
        generic :: append => append_one, append_int64, append_int32
        generic :: append_unnamed => unnamed_int64, unnamed_int32
        generic :: set_batch => set_batch_int64, set_batch_int32
        generic :: begin_history => begin_int64, begin_int32
        generic :: done => done_int64, done_int32
        procedure, non_overridable :: append_each, appender, batch, resumed_histories, fail
        procedure, non_overridable :: flush => flush_writer, sync => sync_writer
        procedure, non_overridable :: close => close_writer
    end type

contains

    !> From now on, SIGTERM and SIGUSR1 do not end this process. Call it after `MPI_Init`.
    subroutine hlog_catch_stop_signals()
        call c_catch_stop_signals()
    end subroutine

    !> Whether one of those signals has come, so that this rank should stop and close.
    logical function hlog_stop_requested()
        hlog_stop_requested = c_stop_requested()
    end function

    subroutine open_serial_writer(log, path, schema, options, stat, errmsg)
        type(hlog_writer), intent(inout) :: log
        character(len=*), intent(in) :: path
        type(hlog_schema), intent(in) :: schema
        type(hlog_options), intent(in), optional :: options
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call open_writer(log, path, schema, options, stat, errmsg)
    end subroutine

    !> Opens through `opener` on `comm`, or without MPI if they are absent.
    subroutine open_writer(log, path, schema, options, stat, errmsg, opener, comm)
        type(hlog_writer), intent(inout) :: log
        character(len=*), intent(in) :: path
        type(hlog_schema), intent(in) :: schema
        type(hlog_options), intent(in), optional :: options
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        procedure(c_mpi_writer_opener), optional :: opener
        integer, intent(in), optional :: comm
        type(hlog_options), target :: chosen
        type(c_attribute), allocatable, target :: attributes(:), hints(:)
        character(kind=c_char, len=:), allocatable, target :: precision
        type(c_options) :: passed
        type(c_ptr) :: layout, handle
        type(outcome) :: opened
        integer(c_int) :: status
        integer :: record_bits(most_tables)

        if (present(options)) chosen = options
        precision = c_null_char
        if (allocated(chosen%precision)) precision = trim(chosen%precision)//c_null_char
        passed = c_options(c_sizeof(passed), chosen%mode, chosen%allocator, chosen%block_bytes, &
                           chosen%extent_bytes, chosen%threads, chosen%flush_interval, &
                           chosen%rollback_to_batch, chosen%sync_on_close, chosen%histories_known, &
                           chosen%grouping_known, c_null_ptr, 0, c_null_ptr, 0, &
                           chosen%compression, chosen%io, c_loc(precision))
        call tabulate_attributes(chosen%attributes, attributes, passed%attributes, &
                                 passed%attribute_count)
        call tabulate_attributes(chosen%hints, hints, passed%hints, passed%hint_count)
        if (c_associated(log%handle)) then
            layout = c_null_ptr
            opened = outcome(hlog_invalid_argument, "the writer is already open; close it first")
        else
            call create_schema(schema, layout, record_bits, opened)
        end if

        ! A rank that has failed still takes part, with no schema, so that all fail together.
        if (present(opener)) then
            status = opener(comm, trim(path)//c_null_char, layout, passed, handle)
        else
            status = c_writer_open(trim(path)//c_null_char, layout, passed, handle)
        end if
        if (opened%status == hlog_ok) opened = outcome_of(status)
        call c_schema_free(layout)
        if (opened%status == hlog_ok) log = hlog_writer(handle, record_bits)
        call report(opened, stat, errmsg)
    end subroutine

    !> The appender for `thread`, from 0 to `threads - 1`. Thread-safe.
    function appender(log, thread, stat, errmsg)
        class(hlog_writer), intent(in) :: log
        integer, intent(in) :: thread
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(hlog_writer) :: appender
        type(c_ptr) :: handle

        call report(c_appender(log%handle, int(thread, c_size_t), handle), stat, errmsg)
        if (c_associated(handle)) appender = hlog_writer(handle, log%record_bits)
    end function

    subroutine append_one(log, record, stat, errmsg)
        class(hlog_writer), intent(in) :: log
        class(*), intent(in) :: record
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer(c_int) :: status

        if (storage_size(record) /= log%record_bits(1)) then
            call refuse_size(storage_size(record), log%record_bits(1), stat, errmsg)
        else
            status = c_append(log%handle, record)
            if (status /= hlog_ok .or. present(stat)) call report(status, stat, errmsg)
        end if
    end subroutine

    subroutine append_int64(log, id, records, stat, errmsg)
        class(hlog_writer), intent(in) :: log
        integer(c_int64_t), intent(in) :: id
        class(*), intent(in), target :: records(:)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call append_many(log, records, stat, errmsg, id)
    end subroutine

    subroutine append_int32(log, id, records, stat, errmsg)
        class(hlog_writer), intent(in) :: log
        integer(c_int32_t), intent(in) :: id
        class(*), intent(in), target :: records(:)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call append_many(log, records, stat, errmsg, int(id, c_int64_t))
    end subroutine

    !> Begins a history that takes its records step by step, in any table.
    type(hlog_history) function begin_int64(log, id, stat, errmsg) result(history)
        class(hlog_writer), intent(in) :: log
        integer(c_int64_t), intent(in) :: id
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(c_ptr) :: handle

        call report(c_begin_history(log%handle, id, handle), stat, errmsg)
        history = history_of(handle, log%record_bits)
    end function

    type(hlog_history) function begin_int32(log, id, stat, errmsg) result(history)
        class(hlog_writer), intent(in) :: log
        integer(c_int32_t), intent(in) :: id
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        history = begin_int64(log, int(id, c_int64_t), stat, errmsg)
    end function

    subroutine append_each(log, records, stat, errmsg)
        class(hlog_writer), intent(in) :: log
        class(*), intent(in), target :: records(:)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call append_many(log, records, stat, errmsg)
    end subroutine

    !> As history `id`, or else as one history each.
    subroutine append_many(log, records, stat, errmsg, id)
        class(hlog_writer), intent(in) :: log
        class(*), intent(in), target :: records(:)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer(c_int64_t), intent(in), optional :: id
        integer(c_int8_t), allocatable, target :: copy(:, :)
        integer(c_size_t) :: count
        type(c_ptr) :: first

        if (storage_size(records) /= log%record_bits(1)) then
            call refuse_size(storage_size(records), log%record_bits(1), stat, errmsg)
            return
        end if
        count = size(records, kind=c_size_t)
        call gather(records, copy, first)
        if (present(id)) then
            call report(c_append_history(log%handle, id, first, count), stat, errmsg)
        else
            call report(c_append_each(log%handle, first, count), stat, errmsg)
        end if
    end subroutine

    subroutine unnamed_int64(log, histories, stat, errmsg)
        class(hlog_writer), intent(in) :: log
        integer(c_int64_t), intent(in) :: histories
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call give_count(log, c_append_unnamed, "histories", histories, stat, errmsg)
    end subroutine

    subroutine unnamed_int32(log, histories, stat, errmsg)
        class(hlog_writer), intent(in) :: log
        integer(c_int32_t), intent(in) :: histories
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call give_count(log, c_append_unnamed, "histories", int(histories, c_int64_t), stat, errmsg)
    end subroutine

    subroutine set_batch_int64(log, batch, stat, errmsg)
        class(hlog_writer), intent(in) :: log
        integer(c_int64_t), intent(in) :: batch
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call give_count(log, c_set_batch, "batch", batch, stat, errmsg)
    end subroutine

    subroutine set_batch_int32(log, batch, stat, errmsg)
        class(hlog_writer), intent(in) :: log
        integer(c_int32_t), intent(in) :: batch
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call give_count(log, c_set_batch, "batch", int(batch, c_int64_t), stat, errmsg)
    end subroutine

    !> Refuses a negative number, which C would take for a huge one.
    subroutine give_count(log, give, name, number, stat, errmsg)
        class(hlog_writer), intent(in) :: log
        procedure(c_give_number) :: give
        character(len=*), intent(in) :: name
        integer(c_int64_t), intent(in) :: number
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        if (number < 0) then
            call report(outcome(hlog_invalid_argument, "'"//name//"' is negative"), stat, errmsg)
        else
            call report(give(log%handle, number), stat, errmsg)
        end if
    end subroutine

    logical function done_int64(log, id, stat, errmsg) result(done)
        class(hlog_writer), intent(in) :: log
        integer(c_int64_t), intent(in) :: id
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        logical(c_bool) :: found

        found = .false.
        call report(c_done(log%handle, id, found), stat, errmsg)
        done = found
    end function

    logical function done_int32(log, id, stat, errmsg) result(done)
        class(hlog_writer), intent(in) :: log
        integer(c_int32_t), intent(in) :: id
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        done = done_int64(log, int(id, c_int64_t), stat, errmsg)
    end function

    integer(c_int64_t) function batch(log, stat, errmsg)
        class(hlog_writer), intent(in) :: log
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        batch = hlog_none
        call report(c_batch(log%handle, batch), stat, errmsg)
    end function

    integer(c_int64_t) function resumed_histories(log, stat, errmsg)
        class(hlog_writer), intent(in) :: log
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        resumed_histories = hlog_none
        call report(c_resumed_histories(log%handle, resumed_histories), stat, errmsg)
    end function

    subroutine flush_writer(log, stat, errmsg)
        class(hlog_writer), intent(in) :: log
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(c_flush(log%handle), stat, errmsg)
    end subroutine

    subroutine sync_writer(log, stat, errmsg)
        class(hlog_writer), intent(in) :: log
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(c_sync(log%handle), stat, errmsg)
    end subroutine

    subroutine fail(log, reason, stat, errmsg)
        class(hlog_writer), intent(in) :: log
        character(len=*), intent(in) :: reason
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(c_fail(log%handle, trim(reason)//c_null_char), stat, errmsg)
    end subroutine

    !> Collective. Frees the writer even if it fails, and does nothing if that is not open.
    subroutine close_writer(log, attributes, stat, errmsg)
        class(hlog_writer), intent(inout) :: log
        type(hlog_attribute), intent(in), target, optional :: attributes(:)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(c_attribute), allocatable, target :: table(:)
        type(c_ptr) :: first
        integer(c_size_t) :: count
        type(outcome) :: closed

        if (c_associated(log%handle)) then
            call tabulate_attributes(attributes, table, first, count)
            closed = outcome_of(c_close(log%handle, first, count))
            call c_writer_free(log%handle)
            log%handle = c_null_ptr
            log%record_bits = -1
        end if
        call report(closed, stat, errmsg)
    end subroutine
end module
