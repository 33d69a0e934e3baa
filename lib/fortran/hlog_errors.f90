!> Status codes, and `stat` and `errmsg` arguments that work as those of `allocate` do.
module hlog_errors
    use, intrinsic :: iso_fortran_env, only: error_unit
    use hlog_c
    implicit none
    private
    public :: outcome, outcome_of, report, copy_text

    !> The values of `stat`: those of `hlog::ErrorCode`.
    integer, parameter, public :: hlog_ok = 0, hlog_invalid_argument = 1, hlog_limit = 2, &
        hlog_not_found = 3, hlog_exists = 4, hlog_busy = 5, hlog_io = 6, hlog_no_space = 7, &
        hlog_not_a_log = 8, hlog_unsupported = 9, hlog_damaged = 10, hlog_mismatch = 11, &
        hlog_aborted = 12

    !> A status with its message, kept until a call has cleaned up.
    type :: outcome
        integer :: status = hlog_ok
        character(len=:), allocatable :: message
    end type

    !> Sets `stat`, and after a failure `errmsg`. Without `stat`, a failure ends the program.
    interface report
        module procedure report_outcome, report_status
    end interface

contains

    !> Of the C call that has just returned `status`.
    function outcome_of(status) result(kept)
        integer(c_int), intent(in) :: status
        type(outcome) :: kept

        kept%status = status
        if (status /= hlog_ok) call copy_text(c_message(), kept%message)
    end function

    subroutine report_outcome(kept, stat, errmsg)
        type(outcome), intent(in) :: kept
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        if (present(stat)) stat = kept%status
        if (kept%status == hlog_ok) return
        if (present(errmsg)) errmsg = kept%message
        if (present(stat)) return
        write (error_unit, "(2a)") "hlog: ", kept%message
        flush (error_unit)
        error stop 1
    end subroutine

    subroutine report_status(status, stat, errmsg)
        integer(c_int), intent(in) :: status
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        if (status /= hlog_ok) then
            call report_outcome(outcome_of(status), stat, errmsg)
        else if (present(stat)) then
            stat = hlog_ok
        end if
    end subroutine

    !> Copies text from C, up to the NUL.
    subroutine copy_text(from, text)
        type(c_ptr), intent(in) :: from
        character(len=:), allocatable, intent(out) :: text
        character(kind=c_char), pointer :: letters(:)
        integer :: i

        call c_f_pointer(from, letters, [c_strlen(from)])
        allocate (character(len=size(letters)) :: text)
        do i = 1, size(letters)
            text(i:i) = letters(i)
        end do
    end subroutine
end module
