!> Describes the members of a derived type. Each is given as a component of one sample variable,
!> whose value does not matter, so that the compiler supplies its type, shape and place.
module hlog_fields
    use hlog_c
    use hlog_memory
    implicit none
    private
    public :: hlog_member, hlog_enumerator, hlog_key, hlog_field

    !> One more than hlog accepts, so that a longer name is refused and not cut.
    integer, parameter :: name_length = 256

    !> A name for one value of an integer field.
    type :: hlog_enumerator
        character(len=name_length) :: name
        integer(c_int64_t) :: value
    end type

    !> One entry of a description. Those of a field's members or enumerators follow its own, so
    !> an array constructor joins descriptions. The components are not for users.
    type :: hlog_member
        character(len=name_length + 1) :: name = "", unit = ""
        type(c_field) :: field
        integer(c_intptr_t) :: address = 0
        logical :: whole = .true.
        integer(c_int64_t) :: value = 0  !< Of an enumerator.
        integer :: followers = 0
    end type

    !> `hlog_field(name, sample%member [, unit])` describes a number, a `logical(c_bool)`, text, or
    !> an array of these. An array's shape is stored reversed, so `m(3, 2)` is C's `m[2][3]`.
    !> An integer may have `enumerators`, and be stored as `unsigned`.
    !> `hlog_field(name, sample%member, fields)` describes a derived type, or an array of them
    !> through the components of its first element.
    interface hlog_field
        module procedure int8_field, int16_field, int32_field, int64_field
        module procedure float32_field, float64_field, boolean_field, text_field, structure_field
    end interface

contains

    !> The member that holds the history's ID.
    function hlog_key(name, member) result(entries)
        character(len=*), intent(in) :: name
        integer(c_int64_t), intent(in), target :: member
        type(hlog_member) :: entries(1)

        entries = located(name, member, type_int64)
        entries%field%key = .true.
    end function

    function int8_field(name, member, unit, enumerators, unsigned) result(entries)
        character(len=*), intent(in) :: name
        integer(c_int8_t), intent(in), target :: member(..)
        character(len=*), intent(in), optional :: unit
        type(hlog_enumerator), intent(in), optional :: enumerators(:)
        logical, intent(in), optional :: unsigned
        type(hlog_member), allocatable :: entries(:)

        entries = as_integer(located(name, member, type_int8, unit), enumerators, unsigned)
    end function

    function int16_field(name, member, unit, enumerators, unsigned) result(entries)
        character(len=*), intent(in) :: name
        integer(c_int16_t), intent(in), target :: member(..)
        character(len=*), intent(in), optional :: unit
        type(hlog_enumerator), intent(in), optional :: enumerators(:)
        logical, intent(in), optional :: unsigned
        type(hlog_member), allocatable :: entries(:)

        entries = as_integer(located(name, member, type_int16, unit), enumerators, unsigned)
    end function

    function int32_field(name, member, unit, enumerators, unsigned) result(entries)
        character(len=*), intent(in) :: name
        integer(c_int32_t), intent(in), target :: member(..)
        character(len=*), intent(in), optional :: unit
        type(hlog_enumerator), intent(in), optional :: enumerators(:)
        logical, intent(in), optional :: unsigned
        type(hlog_member), allocatable :: entries(:)

        entries = as_integer(located(name, member, type_int32, unit), enumerators, unsigned)
    end function

    function int64_field(name, member, unit, enumerators, unsigned) result(entries)
        character(len=*), intent(in) :: name
        integer(c_int64_t), intent(in), target :: member(..)
        character(len=*), intent(in), optional :: unit
        type(hlog_enumerator), intent(in), optional :: enumerators(:)
        logical, intent(in), optional :: unsigned
        type(hlog_member), allocatable :: entries(:)

        entries = as_integer(located(name, member, type_int64, unit), enumerators, unsigned)
    end function

    function float32_field(name, member, unit) result(entries)
        character(len=*), intent(in) :: name
        real(c_float), intent(in), target :: member(..)
        character(len=*), intent(in), optional :: unit
        type(hlog_member) :: entries(1)

        entries = located(name, member, type_float32, unit)
    end function

    function float64_field(name, member, unit) result(entries)
        character(len=*), intent(in) :: name
        real(c_double), intent(in), target :: member(..)
        character(len=*), intent(in), optional :: unit
        type(hlog_member) :: entries(1)

        entries = located(name, member, type_float64, unit)
    end function

    function boolean_field(name, member, unit) result(entries)
        character(len=*), intent(in) :: name
        logical(c_bool), intent(in), target :: member(..)
        character(len=*), intent(in), optional :: unit
        type(hlog_member) :: entries(1)

        entries = located(name, member, type_boolean, unit)
    end function

    !> In an array of single characters, as `bind(C)` demands, the first extent is the length.
    function text_field(name, member, unit) result(entries)
        character(len=*), intent(in) :: name
        character(kind=c_char, len=*), intent(in), target :: member(..)
        character(len=*), intent(in), optional :: unit
        type(hlog_member) :: entries(1)

        entries = located(name, member, type_text, unit)
        associate (field => entries(1)%field)
            field%padding = padding_blank
            field%size = len(member)
            if (len(member) == 1 .and. rank(member) > 0) then
                field%size = field%shape(rank(member))
                field%shape(rank(member)) = 0
            end if
        end associate
    end function

    function structure_field(name, member, fields) result(entries)
        character(len=*), intent(in) :: name
        class(*), intent(in), target :: member(..)
        type(hlog_member), intent(in) :: fields(:)
        type(hlog_member) :: entries(1 + size(fields))

        entries = [located(name, member, type_structure), fields]
        entries(1)%field%size = storage_size(member) / 8
        entries(1)%followers = size(fields)
    end function

    function located(name, member, type, unit) result(entry)
        character(len=*), intent(in) :: name
        type(*), intent(in), target :: member(..)
        integer(c_int), intent(in) :: type
        character(len=*), intent(in), optional :: unit
        type(hlog_member) :: entry
        integer :: axis

        entry%name = terminated(name)
        entry%unit = c_null_char
        if (present(unit)) entry%unit = terminated(unit)
        entry%field%type = type
        entry%address = address_of(member)
        entry%whole = size(member) > 0 .and. is_contiguous(member)
        do axis = 1, rank(member)
            entry%field%shape(rank(member) + 1 - axis) = size(member, axis)
        end do
    end function

    function as_integer(entry, enumerators, unsigned) result(entries)
        type(hlog_member), intent(in) :: entry
        type(hlog_enumerator), intent(in), optional :: enumerators(:)
        logical, intent(in), optional :: unsigned
        type(hlog_member), allocatable :: entries(:)
        integer :: count, i

        count = 0
        if (present(enumerators)) count = size(enumerators)
        allocate (entries(1 + count))
        entries(1) = entry
        entries(1)%followers = count
        do i = 1, count
            entries(1 + i)%name = terminated(enumerators(i)%name)
            entries(1 + i)%value = enumerators(i)%value
        end do
        if (present(unsigned)) then
            if (unsigned) entries(1)%field%type = entry%field%type + type_uint8 - type_int8
        end if
    end function

    function terminated(name)
        character(len=*), intent(in) :: name
        character(len=name_length + 1) :: terminated

        terminated = name(:min(len_trim(name), name_length))//c_null_char
    end function
end module
