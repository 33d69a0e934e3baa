!> What a reader tells about a log, apart from its records. Plain values, which need no freeing.
module hlog_info
    use hlog_c
    use hlog_errors
    use hlog_fields, only: hlog_enumerator
    use hlog_writers, only: hlog_none
    implicit none
    private
    public :: hlog_counts, hlog_field_info, hlog_damage, hlog_verification, hlog_recovery
    public :: hlog_recover, copy_fields, copy_damage, copy_verification

    integer, parameter, public :: hlog_state_closed = 0, hlog_state_unclosed = 1, &
        hlog_state_damaged = 2
    integer, parameter, public :: hlog_int8 = type_int8, hlog_int16 = type_int16, &
        hlog_int32 = type_int32, hlog_int64 = type_int64, hlog_uint8 = type_uint8, &
        hlog_uint16 = type_uint16, hlog_uint32 = type_uint32, hlog_uint64 = type_uint64, &
        hlog_float32 = type_float32, hlog_float64 = type_float64, hlog_boolean = type_boolean, &
        hlog_text = type_text, hlog_structure = type_structure

    type :: hlog_counts
        integer(c_int64_t) :: records = 0
        integer(c_int64_t) :: histories = hlog_none  !< Finished ones, empty ones included.
        integer(c_int64_t) :: blocks = 0
    end type

    !> A field of a log. The members of a structure follow it, with names such as "r.x".
    type :: hlog_field_info
        character(len=:), allocatable :: name, unit
        integer :: type = 0  !< `hlog_int8` to `hlog_structure`.
        integer(c_int64_t), allocatable :: shape(:)  !< In Fortran's order; empty for a scalar.
        integer :: bytes = 0  !< Of one element, and so the length of text.
        integer :: depth = 0  !< The number of structures that it lies in.
        logical :: key = .false.
        type(hlog_enumerator), allocatable :: enumerators(:)
    end type

    type :: hlog_damage
        character(len=:), allocatable :: message
        logical :: loses_data = .true.
        !> Whether the lost block could be identified. If not, all that follows is `hlog_none`.
        logical :: has_block = .false.
        integer(c_int64_t) :: run = hlog_none, rank = hlog_none, thread = hlog_none
        integer(c_int64_t) :: batch = hlog_none, offset = hlog_none
        integer(c_int64_t) :: records = hlog_none, histories = hlog_none, ids(2) = hlog_none
    end type

    type :: hlog_verification
        integer :: state = hlog_state_damaged
        type(hlog_counts) :: counts  !< Of what is intact.
        type(hlog_damage), allocatable :: damage(:)
        integer(c_int64_t) :: repeats = 0  !< Histories whose batch and ID occurred before.
        integer(c_int64_t), allocatable :: repeated(:, :)  !< `[batch, id]` of the first 100.
    end type

    type :: hlog_recovery
        logical :: was_closed = .false.
        integer(c_int64_t) :: torn_blocks = 0
    end type

contains

    !> Closes the log of a job that was killed. Call it in one process only.
    subroutine hlog_recover(path, recovery, stat, errmsg)
        character(len=*), intent(in) :: path
        type(hlog_recovery), intent(out), optional :: recovery
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg
        type(c_recovery) :: done

        call report(c_recover(trim(path)//c_null_char, done), stat, errmsg)
        if (present(recovery)) recovery = hlog_recovery(done%was_closed, done%torn_blocks)
    end subroutine

    !> The fields in `list` and their members, depth first.
    subroutine copy_fields(list, fields)
        type(c_list), intent(in) :: list
        type(hlog_field_info), allocatable, intent(out) :: fields(:)
        integer :: used

        used = 0
        call visit(list, "", 0)  ! Only counts them.
        allocate (fields(used))
        used = 0
        call visit(list, "", 0)

    contains

        recursive subroutine visit(members, prefix, depth)
            type(c_list), intent(in) :: members
            character(len=*), intent(in) :: prefix
            integer, intent(in) :: depth
            type(c_field), pointer :: given(:)
            character(len=:), allocatable :: name
            integer :: i

            if (members%count == 0) return
            call c_f_pointer(members%items, given, [members%count])
            do i = 1, size(given)
                used = used + 1
                call copy_text(given(i)%name, name)
                if (allocated(fields)) call copy_field(given(i), prefix//name, depth, fields(used))
                call visit(c_list(given(i)%fields, given(i)%field_count), prefix//name//".", depth + 1)
            end do
        end subroutine
    end subroutine

    subroutine copy_field(given, name, depth, field)
        type(c_field), intent(in) :: given
        character(len=*), intent(in) :: name
        integer, intent(in) :: depth
        type(hlog_field_info), intent(inout) :: field
        type(c_enumerator), pointer :: enumerators(:)
        character(len=:), allocatable :: label
        integer :: i

        field%name = name
        call copy_text(given%unit, field%unit)
        field%type = given%type
        field%shape = given%shape(count(given%shape /= 0):1:-1)
        field%bytes = int(given%size)
        field%depth = depth
        field%key = given%key
        allocate (field%enumerators(given%enumerator_count))
        call c_f_pointer(given%enumerators, enumerators, [given%enumerator_count])
        do i = 1, size(field%enumerators)
            call copy_text(enumerators(i)%name, label)
            field%enumerators(i)%name = label
            field%enumerators(i)%value = enumerators(i)%value
        end do
    end subroutine

    subroutine copy_damage(list, damage)
        type(c_list), intent(in) :: list
        type(hlog_damage), allocatable, intent(out) :: damage(:)
        type(c_damage), pointer :: given(:)
        integer :: i

        allocate (damage(list%count))
        call c_f_pointer(list%items, given, [list%count])
        do i = 1, size(damage)
            associate (each => given(i))
                damage(i) = hlog_damage(null(), each%loses_data, each%has_block, each%run, each%rank, &
                                        each%thread, each%batch, each%offset, each%records, &
                                        each%histories, each%ids)
                call copy_text(each%message, damage(i)%message)
            end associate
        end do
    end subroutine

    !> From a C result. If that is null, as after a failure, the arrays are empty.
    subroutine copy_verification(handle, found)
        type(c_ptr), intent(in) :: handle
        type(hlog_verification), intent(out) :: found
        type(c_verification), pointer :: given
        integer(c_int64_t), pointer :: repeated(:, :)

        allocate (found%damage(0), found%repeated(2, 0))
        if (.not. c_associated(handle)) return
        call c_f_pointer(handle, given)
        found%state = given%state
        found%counts = hlog_counts(given%counts(1), given%counts(2), given%counts(3))
        call copy_damage(given%damage, found%damage)
        found%repeats = given%repeats
        call c_f_pointer(given%repeated%items, repeated, [2_c_size_t, given%repeated%count])
        if (given%repeated%count > 0) found%repeated = repeated
    end subroutine
end module
