!> Values that describe a whole log.
module hlog_attributes
    use hlog_c
    implicit none
    private
    public :: hlog_attribute, tabulate_attributes

    type :: hlog_attribute
        private
        character(kind=c_char, len=:), allocatable :: name
        integer(c_int) :: type = 0
        integer(c_int8_t), allocatable :: bytes(:)  !< With one NUL more.
    end type

    !> `hlog_attribute(name, value)` takes an integer, a real, an array of either, text, or an
    !> array of bytes. Trailing blanks do not count.
    interface hlog_attribute
        module procedure of_int32, of_int64, of_float32, of_float64, of_text, of_bytes
        module procedure of_int32s, of_int64s, of_float32s, of_float64s
    end interface

    integer(c_int8_t), parameter :: nul(1) = 0_c_int8_t

contains

    function of_int32(name, value) result(attribute)
        character(len=*), intent(in) :: name
        integer(c_int32_t), intent(in) :: value
        type(hlog_attribute) :: attribute

        call set(attribute, name, type_int64, transfer(int(value, c_int64_t), nul))
    end function

    function of_int64(name, value) result(attribute)
        character(len=*), intent(in) :: name
        integer(c_int64_t), intent(in) :: value
        type(hlog_attribute) :: attribute

        call set(attribute, name, type_int64, transfer(value, nul))
    end function

    function of_float32(name, value) result(attribute)
        character(len=*), intent(in) :: name
        real(c_float), intent(in) :: value
        type(hlog_attribute) :: attribute

        call set(attribute, name, type_float64, transfer(real(value, c_double), nul))
    end function

    function of_float64(name, value) result(attribute)
        character(len=*), intent(in) :: name
        real(c_double), intent(in) :: value
        type(hlog_attribute) :: attribute

        call set(attribute, name, type_float64, transfer(value, nul))
    end function

    function of_int32s(name, values) result(attribute)
        character(len=*), intent(in) :: name
        integer(c_int32_t), intent(in) :: values(:)
        type(hlog_attribute) :: attribute

        call set(attribute, name, type_int64_array, transfer(int(values, c_int64_t), nul))
    end function

    function of_int64s(name, values) result(attribute)
        character(len=*), intent(in) :: name
        integer(c_int64_t), intent(in) :: values(:)
        type(hlog_attribute) :: attribute

        call set(attribute, name, type_int64_array, transfer(values, nul))
    end function

    function of_float32s(name, values) result(attribute)
        character(len=*), intent(in) :: name
        real(c_float), intent(in) :: values(:)
        type(hlog_attribute) :: attribute

        call set(attribute, name, type_float64_array, transfer(real(values, c_double), nul))
    end function

    function of_float64s(name, values) result(attribute)
        character(len=*), intent(in) :: name
        real(c_double), intent(in) :: values(:)
        type(hlog_attribute) :: attribute

        call set(attribute, name, type_float64_array, transfer(values, nul))
    end function

    function of_text(name, value) result(attribute)
        character(len=*), intent(in) :: name
        character(len=*), intent(in) :: value
        type(hlog_attribute) :: attribute

        call set(attribute, name, type_text, transfer(value, nul, len_trim(value)))
    end function

    function of_bytes(name, value) result(attribute)
        character(len=*), intent(in) :: name
        integer(c_int8_t), intent(in) :: value(:)
        type(hlog_attribute) :: attribute

        call set(attribute, name, type_uint8, value)
    end function

    subroutine set(attribute, name, type, bytes)
        type(hlog_attribute), intent(out) :: attribute
        character(len=*), intent(in) :: name
        integer(c_int), intent(in) :: type
        integer(c_int8_t), intent(in) :: bytes(:)

        attribute%name = trim(name)//c_null_char
        attribute%type = type
        attribute%bytes = [bytes, nul]
    end subroutine

    !> Points `first` to `count` C attributes in `table`, which refer into `attributes`.
    subroutine tabulate_attributes(attributes, table, first, count)
        type(hlog_attribute), intent(in), target, optional :: attributes(:)
        type(c_attribute), allocatable, intent(out), target :: table(:)
        type(c_ptr), intent(out) :: first
        integer(c_size_t), intent(out) :: count
        integer(c_size_t) :: i

        first = c_null_ptr
        count = 0
        if (present(attributes)) count = size(attributes)
        if (count == 0) return
        allocate (table(count), source=c_attribute(c_null_ptr, 0, c_null_ptr, 0))
        do i = 1, count
            if (.not. allocated(attributes(i)%name)) cycle
            table(i)%name = c_loc(attributes(i)%name)
            table(i)%type = attributes(i)%type
            table(i)%value = c_loc(attributes(i)%bytes)
            table(i)%size = size(attributes(i)%bytes) - 1
            if (table(i)%type >= type_int64_array) table(i)%size = table(i)%size / 8
        end do
        first = c_loc(table)
    end subroutine
end module
