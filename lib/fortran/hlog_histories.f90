!> One history at a time, with its records in each table. Tables count from 1.
module hlog_histories
    use hlog_c
    use hlog_errors
    use hlog_memory
    implicit none
    private
    public :: hlog_history, hlog_walk, history_of, walk_of

    !> A history that is built step by step. It is a handle, which `finish` or `discard` frees.
    type :: hlog_history
        private
        type(c_ptr) :: handle = c_null_ptr
        integer :: record_bits(most_tables) = 0
    contains
        procedure, private :: add_one, add_many
        !> `add(records [, table])` takes one record or an array, by default for the first table.
        generic :: add => add_one, add_many
        procedure :: finish, discard
    end type

    !> One pass over histories, empty ones included. It needs its own `close`.
    type :: hlog_walk
        private
        !> Those of the current history. `id` is -1 without `has_id`.
        integer(c_int64_t), public :: batch = 0, id = -1
        logical, public :: has_id = .false.
        type(c_ptr) :: handle = c_null_ptr
        type(c_ptr) :: rows = c_null_ptr
        integer :: record_bits(most_tables) = 0
    contains
        procedure :: next, count => count_rows, read => read_rows, close => close_walk
    end type

contains

    type(hlog_history) function history_of(handle, record_bits)
        type(c_ptr), intent(in) :: handle
        integer, intent(in) :: record_bits(most_tables)

        if (c_associated(handle)) history_of = hlog_history(handle, record_bits)
    end function

    type(hlog_walk) function walk_of(handle, record_bits)
        type(c_ptr), intent(in) :: handle
        integer, intent(in) :: record_bits(most_tables)

        walk_of%handle = handle
        if (c_associated(handle)) walk_of%record_bits = record_bits
    end function

    !> Refuses a table that is not there, and records of another size than its type's.
    function table_check(record_bits, table, given_bits) result(checked)
        integer, intent(in) :: record_bits(most_tables), table, given_bits
        type(outcome) :: checked

        if (record_bits(1) == 0) then
            checked = outcome(hlog_invalid_argument, "no history is open")
        else if (table < 1 .or. table > count(record_bits > 0)) then
            checked = outcome(hlog_invalid_argument, "'table' is not from 1 to the number of tables")
        else if (given_bits /= record_bits(table)) then
            checked = size_check(given_bits, record_bits(table))
        end if
    end function

    subroutine add_one(history, record, table, stat, errmsg)
        class(hlog_history), intent(in) :: history
        class(*), intent(in), target :: record
        integer, intent(in), optional :: table
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call add_rows(history, c_rows(pointer_to(record), 1), storage_size(record), table, stat, errmsg)
    end subroutine

    subroutine add_many(history, records, table, stat, errmsg)
        class(hlog_history), intent(in) :: history
        class(*), intent(in), target :: records(:)
        integer, intent(in), optional :: table
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer(c_int8_t), allocatable, target :: copy(:, :)
        type(c_rows) :: rows

        rows%count = size(records, kind=c_size_t)
        call gather(records, copy, rows%records)
        call add_rows(history, rows, storage_size(records), table, stat, errmsg)
    end subroutine

    subroutine add_rows(history, rows, bits, table, stat, errmsg)
        type(hlog_history), intent(in) :: history
        type(c_rows), intent(in) :: rows
        integer, intent(in) :: bits
        integer, intent(in), optional :: table
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer :: place
        logical :: fits

        place = 1
        if (present(table)) place = table
        fits = place >= 1 .and. place <= most_tables
        if (fits) fits = bits == history%record_bits(place)
        if (fits) then
            call report(c_history_add(history%handle, int(place - 1, c_size_t), rows%records, &
                                      rows%count), stat, errmsg)
        else
            call report(table_check(history%record_bits, place, bits), stat, errmsg)
        end if
    end subroutine

    subroutine finish(history, stat, errmsg)
        class(hlog_history), intent(inout) :: history
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(c_history_finish(history%handle), stat, errmsg)
        history%handle = c_null_ptr
        history%record_bits = 0
    end subroutine

    !> Gives the history up on purpose. It does not count.
    subroutine discard(history)
        class(hlog_history), intent(inout) :: history

        call c_history_discard(history%handle)
        history%handle = c_null_ptr
        history%record_bits = 0
    end subroutine

    !> Moves to the next history. False at the end, and after a failure.
    logical function next(walk, stat, errmsg)
        class(hlog_walk), intent(inout) :: walk
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(c_ptr) :: found
        type(c_whole_history), pointer :: history

        call report(c_walk_next(walk%handle, found), stat, errmsg)
        next = c_associated(found)
        walk%rows = c_null_ptr
        if (.not. next) return
        call c_f_pointer(found, history)
        walk%batch = history%batch
        walk%id = history%id
        walk%has_id = history%has_id
        walk%rows = history%rows
    end function

    !> None where there is no current history, or no such table.
    type(c_rows) function rows_of(walk, table)
        type(hlog_walk), intent(in) :: walk
        integer, intent(in) :: table
        type(c_rows), pointer :: tables(:)

        rows_of = c_rows(c_null_ptr, 0)
        if (.not. c_associated(walk%rows)) return
        call c_f_pointer(walk%rows, tables, [count(walk%record_bits > 0)])
        if (table >= 1 .and. table <= size(tables)) rows_of = tables(table)
    end function

    !> The number of the current history's records in `table`.
    integer(c_int64_t) function count_rows(walk, table)
        class(hlog_walk), intent(in) :: walk
        integer, intent(in) :: table
        type(c_rows) :: rows

        rows = rows_of(walk, table)
        count_rows = rows%count
    end function

    !> Copies those records to the start of `records`, which must have room for all.
    subroutine read_rows(walk, records, table, stat, errmsg)
        class(hlog_walk), intent(in) :: walk
        class(*), intent(inout), target :: records(:)
        integer, intent(in) :: table
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer(c_int8_t), pointer :: from(:, :), to(:)
        integer(c_size_t) :: i, bytes
        type(c_rows) :: rows
        type(outcome) :: checked

        rows = rows_of(walk, table)
        checked = table_check(walk%record_bits, table, storage_size(records))
        if (checked%status == hlog_ok .and. rows%count > size(records, kind=c_size_t)) then
            checked = outcome(hlog_invalid_argument, "'records' has no room for all of the history's")
        end if
        if (checked%status == hlog_ok .and. rows%count > 0) then
            bytes = storage_size(records) / 8
            call c_f_pointer(rows%records, from, [bytes, rows%count])
            do i = 1, rows%count
                call c_f_pointer(pointer_to(records(i)), to, [bytes])
                to = from(:, i)
            end do
        end if
        call report(checked, stat, errmsg)
    end subroutine

    subroutine close_walk(walk)
        class(hlog_walk), intent(inout) :: walk

        call c_walk_free(walk%handle)
        walk%handle = c_null_ptr
        walk%rows = c_null_ptr
        walk%record_bits = 0
    end subroutine
end module
