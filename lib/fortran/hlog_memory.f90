!> Where the caller's records lie, whatever their type.
module hlog_memory
    use, intrinsic :: iso_c_binding
    use hlog_errors
    implicit none
    private
    public :: pointer_to, address_of, are_adjacent, gather, size_check, refuse_size

contains

    type(c_ptr) function pointer_to(object)
        type(*), intent(in), target :: object

        pointer_to = c_loc(object)
    end function

    integer(c_intptr_t) function address_of(object)
        type(*), intent(in), target :: object(..)

        address_of = transfer(c_loc(object), address_of)
    end function

    !> False for a section with a stride.
    logical function are_adjacent(records)
        class(*), intent(in), target :: records(:)
        integer(c_intptr_t), parameter :: mold = 0

        are_adjacent = .true.
        if (size(records, kind=c_size_t) < 2) return
        are_adjacent = transfer(pointer_to(records(2)), mold) &
                       - transfer(pointer_to(records(1)), mold) == storage_size(records) / 8
    end function

    !> Points `first` to the records side by side: in place if they are so, or else in `copy`.
    subroutine gather(records, copy, first)
        class(*), intent(in), target :: records(:)
        integer(c_int8_t), allocatable, intent(out), target :: copy(:, :)
        type(c_ptr), intent(out) :: first
        integer(c_int8_t), pointer :: bytes(:)
        integer(c_size_t) :: i

        if (size(records, kind=c_size_t) == 0) then
            first = c_null_ptr
        else if (are_adjacent(records)) then
            first = pointer_to(records(1))
        else
            allocate (copy(storage_size(records) / 8, size(records, kind=c_size_t)))
            do i = 1, size(records, kind=c_size_t)
                call c_f_pointer(pointer_to(records(i)), bytes, [size(copy, 1)])
                copy(:, i) = bytes
            end do
            first = c_loc(copy)
        end if
    end subroutine

    !> Refuses records of another size than the `described` one, which is under 1 if no log is open.
    function size_check(given_bits, described_bits) result(checked)
        integer, intent(in) :: given_bits, described_bits
        type(outcome) :: checked
        character(len=120) :: message

        if (described_bits < 1) then
            checked = outcome(hlog_invalid_argument, "the log is not open")
        else if (given_bits /= described_bits) then
            write (message, "(a, i0, a, i0, a)") "the record has ", given_bits / 8, &
                " bytes, but the schema describes a type of ", described_bits / 8, " bytes"
            checked%status = hlog_invalid_argument
            checked%message = trim(message)
        end if
    end function

    subroutine refuse_size(given_bits, described_bits, stat, errmsg)
        integer, value :: given_bits, described_bits
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call report(size_check(given_bits, described_bits), stat, errmsg)
    end subroutine
end module
