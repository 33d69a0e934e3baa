!> Reading a log. <hlog/hlog.h> has the contract of each call.
module hlog_readers
    use hlog_c
    use hlog_errors
    use hlog_histories
    use hlog_info
    use hlog_memory
    use hlog_schemas
    use hlog_writers, only: hlog_none
    implicit none
    private
    public :: hlog_read_options, hlog_query, hlog_reader, hlog_scan
    public :: open_reader, open_serial_reader

    integer, parameter, public :: hlog_raise = 0, hlog_skip = 1
    integer, parameter, public :: hlog_order_stored = 0, hlog_order_batch = 1, hlog_order_key = 2

    integer(c_int64_t), parameter :: everything(2) = [0_c_int64_t, hlog_none]

    !> `hlog::ReadOptions`.
    type :: hlog_read_options
        integer :: on_damage = hlog_raise
        logical :: checksums = .true.
    end type

    !> `hlog::Query`, as in `hlog_query(history=[1, 100], where="energy > 2")`.
    type :: hlog_query
        !> Each is `[first, last]`.
        integer(c_int64_t) :: history(2) = everything, batch(2) = everything, rank(2) = everything
        integer(c_int64_t) :: share(2) = [0, 1]  !< `[index, count]`, the index from 0.
        character(len=:), allocatable :: where
        integer :: order = hlog_order_stored
        integer(c_int64_t) :: skip = 0, limit = hlog_none
        integer(c_size_t) :: memory_bytes = 0
    end type

    !> A log that is open for reading. After `close`, no copy of it may be used.
    type :: hlog_reader
        private
        type(c_ptr) :: handle = c_null_ptr
    contains
        procedure, private :: integer_attribute, real_attribute, text_attribute, bytes_attribute
        procedure, private :: integers_attribute, reals_attribute
        !> `attribute(name, value)` gives an int64, a real64, an allocatable array of either, or
        !> allocatable text or bytes.
        generic :: attribute => integer_attribute, real_attribute, text_attribute, bytes_attribute, &
            integers_attribute, reals_attribute
        procedure :: tables, table, fields, walk => start_walk, damage, verify => verify_log
        procedure :: state, digest, count => count_selected, scan => start_scan
        procedure :: read => read_selected, close => close_reader
    end type

    !> One pass over the answer to a query. It may outlive its reader, and needs its own `close`.
    type :: hlog_scan
        private
        type(c_ptr) :: handle = c_null_ptr
        integer :: record_bits = 0
    contains
        procedure :: read => read_next, close => close_scan
    end type

contains

    subroutine open_serial_reader(reader, path, options, stat, errmsg)
        type(hlog_reader), intent(inout) :: reader
        character(len=*), intent(in) :: path
        type(hlog_read_options), intent(in), optional :: options
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call open_reader(reader, path, options, stat, errmsg)
    end subroutine

    !> Closes what was open, then opens through `opener` on `comm`, or without MPI.
    subroutine open_reader(reader, path, options, stat, errmsg, opener, comm)
        type(hlog_reader), intent(inout) :: reader
        character(len=*), intent(in) :: path
        type(hlog_read_options), intent(in), optional :: options
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        procedure(c_mpi_reader_opener), optional :: opener
        integer, intent(in), optional :: comm
        type(hlog_read_options) :: chosen
        type(c_read_options) :: passed

        call reader%close()
        if (present(options)) chosen = options
        passed = c_read_options(c_sizeof(passed), chosen%checksums, chosen%on_damage)
        if (present(opener)) then
            call report(opener(comm, trim(path)//c_null_char, passed, reader%handle), stat, errmsg)
        else
            call report(c_reader_open(trim(path)//c_null_char, passed, reader%handle), stat, errmsg)
        end if
    end subroutine

    subroutine close_reader(reader)
        class(hlog_reader), intent(inout) :: reader

        call c_reader_free(reader%handle)
        reader%handle = c_null_ptr
    end subroutine

    integer function state(reader, stat, errmsg)
        class(hlog_reader), intent(in) :: reader
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(c_reader_state(reader%handle, state), stat, errmsg)
    end function

    !> The C form of `query`, which refers into `where`.
    subroutine translate(query, where, passed)
        type(hlog_query), intent(in), optional :: query
        character(kind=c_char), allocatable, intent(out), target :: where(:)
        type(c_query), intent(out) :: passed
        type(hlog_query) :: chosen

        if (present(query)) chosen = query
        if (.not. allocated(chosen%where)) chosen%where = ""
        where = transfer(trim(chosen%where)//c_null_char, [c_null_char])
        passed = c_query(c_sizeof(passed), chosen%history, chosen%batch, chosen%rank, &
                         chosen%share, c_loc(where), chosen%order, chosen%skip, chosen%limit, &
                         chosen%memory_bytes)
    end subroutine

    type(hlog_counts) function count_selected(reader, query, stat, errmsg) result(counts)
        class(hlog_reader), intent(in) :: reader
        type(hlog_query), intent(in), optional :: query
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        character(kind=c_char), allocatable, target :: where(:)
        type(c_query) :: passed
        integer(c_int64_t) :: found(3)

        found = [counts%records, counts%histories, counts%blocks]
        call translate(query, where, passed)
        call report(c_reader_count(reader%handle, passed, found), stat, errmsg)
        counts = hlog_counts(found(1), found(2), found(3))
    end function

    character(len=32) function digest(reader, query, stat, errmsg)
        class(hlog_reader), intent(in) :: reader
        type(hlog_query), intent(in), optional :: query
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        character(kind=c_char), allocatable, target :: where(:)
        type(c_query) :: passed
        character(kind=c_char, len=33) :: found

        found = ""
        call translate(query, where, passed)
        call report(c_reader_digest(reader%handle, passed, found), stat, errmsg)
        digest = found(:32)
    end function

    !> Starts to read records of the type that `schema` describes. Fields are matched by name.
    type(hlog_scan) function start_scan(reader, schema, query, stat, errmsg) result(scan)
        class(hlog_reader), intent(in) :: reader
        type(hlog_schema), intent(in) :: schema
        type(hlog_query), intent(in), optional :: query
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        character(kind=c_char), allocatable, target :: where(:)
        type(c_query) :: passed
        type(c_ptr) :: layout
        type(outcome) :: started
        integer :: record_bits(1)

        call create_schema(schema, layout, record_bits, started)
        scan%record_bits = record_bits(1)
        if (started%status == hlog_ok) then
            call translate(query, where, passed)
            started = outcome_of(c_reader_scan(reader%handle, layout, passed, scan%handle))
            call c_schema_free(layout)
        end if
        if (started%status /= hlog_ok) scan%record_bits = 0
        call report(started, stat, errmsg)
    end function

    !> Starts to read whole histories, with the tables and fields of `schema`.
    type(hlog_walk) function start_walk(reader, schema, query, stat, errmsg) result(walk)
        class(hlog_reader), intent(in) :: reader
        type(hlog_schema), intent(in) :: schema
        type(hlog_query), intent(in), optional :: query
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        character(kind=c_char), allocatable, target :: where(:)
        type(c_query) :: passed
        type(c_ptr) :: layout, handle
        type(outcome) :: started
        integer :: record_bits(most_tables)

        call create_schema(schema, layout, record_bits, started)
        if (started%status == hlog_ok) then
            call translate(query, where, passed)
            started = outcome_of(c_reader_walk(reader%handle, layout, passed, handle))
            call c_schema_free(layout)
            walk = walk_of(handle, record_bits)
        end if
        call report(started, stat, errmsg)
    end function

    !> The names of the tables, padded with blanks.
    function tables(reader, stat, errmsg) result(names)
        class(hlog_reader), intent(in) :: reader
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        character(len=255), allocatable :: names(:)
        character(len=:), allocatable :: name
        type(c_table), pointer :: listed(:)
        type(c_ptr) :: first
        integer(c_size_t) :: count, i

        count = 0
        call report(c_reader_tables(reader%handle, first, count), stat, errmsg)
        allocate (names(count))
        if (count == 0) return
        call c_f_pointer(first, listed, [count])
        do i = 1, count
            call copy_text(listed(i)%name, name)
            names(i) = name
        end do
    end function

    !> The schema: the fields of the log, or of its first table.
    function fields(reader, stat, errmsg) result(found)
        class(hlog_reader), intent(in) :: reader
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(hlog_field_info), allocatable :: found(:)
        type(c_ptr) :: schema
        type(c_list) :: list
        integer(c_size_t) :: record_bytes
        integer(c_int) :: status

        list = c_list(c_null_ptr, 0)
        status = c_reader_schema(reader%handle, schema)
        if (status == hlog_ok) status = c_schema_fields(schema, list%items, list%count, record_bytes)
        call report(status, stat, errmsg)
        call copy_fields(list, found)
    end function

    !> The damage that has been met so far.
    function damage(reader, stat, errmsg) result(found)
        class(hlog_reader), intent(in) :: reader
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(hlog_damage), allocatable :: found(:)
        type(c_list), pointer :: list
        type(c_ptr) :: handle

        call report(c_reader_damage(reader%handle, handle), stat, errmsg)
        allocate (found(0))
        if (.not. c_associated(handle)) return
        call c_f_pointer(handle, list)
        call copy_damage(list, found)
        call c_damage_list_free(handle)
    end function

    !> Reads and checks the whole log. Damage is a result, and leaves `stat` 0.
    type(hlog_verification) function verify_log(reader, threads, memory_bytes, stat, errmsg) result(found)
        class(hlog_reader), intent(in) :: reader
        integer, intent(in), optional :: threads
        integer(c_size_t), intent(in), optional :: memory_bytes
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(c_verify_options) :: passed
        type(c_ptr) :: handle

        passed = c_verify_options(c_sizeof(passed), 0, 0)
        if (present(threads)) passed%threads = max(threads, 0)
        if (present(memory_bytes)) passed%memory_bytes = memory_bytes
        call report(c_reader_verify(reader%handle, passed, handle), stat, errmsg)
        call copy_verification(handle, found)
        call c_verification_free(handle)
    end function

    !> A reader that sees only the table `name`. It needs its own `close`.
    type(hlog_reader) function table(reader, name, stat, errmsg)
        class(hlog_reader), intent(in) :: reader
        character(len=*), intent(in) :: name
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(c_reader_table(reader%handle, trim(name)//c_null_char, table%handle), stat, errmsg)
    end function

    !> Fills `records` with the first `count` selected records; stops when it is full.
    subroutine read_selected(reader, schema, records, count, query, stat, errmsg)
        class(hlog_reader), intent(in) :: reader
        type(hlog_schema), intent(in) :: schema
        class(*), intent(inout), target :: records(:)
        integer(c_int64_t), intent(out) :: count
        type(hlog_query), intent(in), optional :: query
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(hlog_scan) :: scan

        count = 0
        scan = reader%scan(schema, query, stat, errmsg)
        if (c_associated(scan%handle)) call scan%read(records, count, stat, errmsg)
        call scan%close()
    end subroutine

    !> Fills `records` with the next `count` records, which are fewer only at the end.
    subroutine read_next(scan, records, count, stat, errmsg)
        class(hlog_scan), intent(in) :: scan
        class(*), intent(inout), target :: records(:)
        integer(c_int64_t), intent(out) :: count
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer(c_size_t) :: step, stored
        type(outcome) :: done

        count = 0
        step = merge(size(records, kind=c_size_t), 1_c_size_t, are_adjacent(records))
        done = size_check(storage_size(records), scan%record_bits)
        do while (done%status == hlog_ok .and. count < size(records, kind=c_size_t))
            done = outcome_of(c_scan_read(scan%handle, pointer_to(records(count + 1)), step, stored))
            count = count + stored
            if (stored < step) exit
        end do
        call report(done, stat, errmsg)
    end subroutine

    subroutine close_scan(scan)
        class(hlog_scan), intent(inout) :: scan

        call c_scan_free(scan%handle)
        scan%handle = c_null_ptr
        scan%record_bits = 0
    end subroutine

    !> Gives the bytes of the attribute `name`, if it has one of `types`, or else reports why not.
    logical function find(reader, name, types, bytes, stat, errmsg)
        class(hlog_reader), intent(in) :: reader
        character(len=*), intent(in) :: name
        integer(c_int), intent(in) :: types(:)
        integer(c_int8_t), pointer, intent(out) :: bytes(:)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(c_attribute), pointer :: table(:)
        character(len=:), allocatable :: listed
        type(c_ptr) :: first
        integer(c_size_t) :: count, i
        type(outcome) :: searched
        integer(c_int8_t), target, save :: none(0)

        bytes => none
        searched = outcome_of(c_reader_attributes(reader%handle, first, count))
        if (searched%status == hlog_ok) then
            searched = outcome(hlog_not_found, "the log has no attribute '"//trim(name)//"'")
            call c_f_pointer(first, table, [count])
            do i = 1, count
                call copy_text(table(i)%name, listed)
                if (listed /= name) cycle
                call c_f_pointer(table(i)%value, bytes, &
                                 [table(i)%size * merge(8, 1, table(i)%type >= type_int64_array)])
                searched = outcome(hlog_mismatch, "attribute '"//trim(name)//"' has another type")
                if (any(types == table(i)%type)) searched%status = hlog_ok
            end do
        end if
        find = searched%status == hlog_ok
        call report(searched, stat, errmsg)
    end function

    subroutine integer_attribute(reader, name, value, stat, errmsg)
        class(hlog_reader), intent(in) :: reader
        character(len=*), intent(in) :: name
        integer(c_int64_t), intent(inout) :: value
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer(c_int8_t), pointer :: bytes(:)

        if (find(reader, name, [type_int64, type_uint64], bytes, stat, errmsg)) value = transfer(bytes, value)
    end subroutine

    subroutine real_attribute(reader, name, value, stat, errmsg)
        class(hlog_reader), intent(in) :: reader
        character(len=*), intent(in) :: name
        real(c_double), intent(inout) :: value
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer(c_int8_t), pointer :: bytes(:)

        if (find(reader, name, [type_float64], bytes, stat, errmsg)) value = transfer(bytes, value)
    end subroutine

    subroutine integers_attribute(reader, name, value, stat, errmsg)
        class(hlog_reader), intent(in) :: reader
        character(len=*), intent(in) :: name
        integer(c_int64_t), allocatable, intent(inout) :: value(:)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer(c_int8_t), pointer :: bytes(:)

        if (find(reader, name, [type_int64_array, type_uint64_array], bytes, stat, errmsg)) &
            value = transfer(bytes, [0_c_int64_t])
    end subroutine

    subroutine reals_attribute(reader, name, value, stat, errmsg)
        class(hlog_reader), intent(in) :: reader
        character(len=*), intent(in) :: name
        real(c_double), allocatable, intent(inout) :: value(:)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer(c_int8_t), pointer :: bytes(:)

        if (find(reader, name, [type_float64_array], bytes, stat, errmsg)) &
            value = transfer(bytes, [0.0_c_double])
    end subroutine

    subroutine text_attribute(reader, name, value, stat, errmsg)
        class(hlog_reader), intent(in) :: reader
        character(len=*), intent(in) :: name
        character(len=:), allocatable, intent(inout) :: value
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer(c_int8_t), pointer :: bytes(:)

        if (find(reader, name, [type_text], bytes, stat, errmsg)) &
            value = transfer(bytes, repeat(" ", size(bytes)))
    end subroutine

    subroutine bytes_attribute(reader, name, value, stat, errmsg)
        class(hlog_reader), intent(in) :: reader
        character(len=*), intent(in) :: name
        integer(c_int8_t), allocatable, intent(inout) :: value(:)
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        integer(c_int8_t), pointer :: bytes(:)

        if (find(reader, name, [type_uint8], bytes, stat, errmsg)) value = bytes
    end subroutine
end module
