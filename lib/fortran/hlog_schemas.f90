!> The description of a whole record, or of one for each table.
module hlog_schemas
    use hlog_c
    use hlog_errors
    use hlog_fields
    use hlog_memory
    implicit none
    private
    public :: hlog_schema, hlog_record, hlog_table, hlog_tables, create_schema

    type :: described_type
        type(hlog_member), allocatable :: entries(:)
        integer(c_intptr_t) :: address = 0
        integer(c_size_t) :: bytes = 0
        character(kind=c_char, len=:), allocatable :: table  !< Its name, if it has one.
    end type

    !> The fields of a derived type, or of several. A plain value: it can be copied, and needs no
    !> freeing.
    type :: hlog_schema
        private
        type(described_type), allocatable :: types(:)
    end type

contains

    !> The members to store, in the order in which the file holds them. All must be components
    !> of `sample`. The call that uses the schema reports what is wrong with it.
    function hlog_record(sample, fields) result(schema)
        class(*), intent(in), target :: sample
        type(hlog_member), intent(in) :: fields(:)
        type(hlog_schema) :: schema

        allocate (schema%types(1))
        allocate (schema%types(1)%entries, source=fields)
        schema%types(1)%address = transfer(pointer_to(sample), schema%types(1)%address)
        schema%types(1)%bytes = storage_size(sample) / 8
    end function

    !> `record`, from `hlog_record`, as the table `name`.
    function hlog_table(name, record) result(schema)
        character(len=*), intent(in) :: name
        type(hlog_schema), intent(in) :: record
        type(hlog_schema) :: schema

        schema = record
        if (allocated(schema%types)) schema%types(1)%table = trim(name)//c_null_char
    end function

    !> The schema of a log with these tables, each from `hlog_table`. Calls name a table by its
    !> place here, from 1.
    function hlog_tables(tables) result(schema)
        type(hlog_schema), intent(in) :: tables(:)
        type(hlog_schema) :: schema
        integer :: i

        allocate (schema%types(size(tables)))
        do i = 1, size(tables)
            if (allocated(tables(i)%types)) schema%types(i) = tables(i)%types(1)
        end do
    end function

    !> Makes the C handle, which the caller frees. It is null after a failure. `record_bits` gets
    !> the size of each table's type, as far as it has room, and is then filled with 0.
    subroutine create_schema(schema, handle, record_bits, created)
        type(hlog_schema), intent(in), target :: schema
        type(c_ptr), intent(out) :: handle
        integer, intent(out) :: record_bits(:)
        type(outcome), intent(out) :: created
        type(c_table), allocatable :: tables(:)
        integer :: i

        handle = c_null_ptr
        record_bits = 0
        if (.not. allocated(schema%types)) then
            created = outcome(hlog_invalid_argument, "the schema is not from hlog_record")
            return
        end if
        allocate (tables(size(schema%types)), source=c_table(c_null_ptr, c_null_ptr))
        do i = 1, size(tables)
            if (i <= size(record_bits)) record_bits(i) = int(8 * schema%types(i)%bytes)
            if (allocated(schema%types(i)%table)) tables(i)%name = c_loc(schema%types(i)%table)
            if (created%status == hlog_ok) call create_plain(schema%types(i), tables(i)%schema, created)
        end do
        if (size(tables) == 1) then
            if (.not. c_associated(tables(1)%name)) then
                handle = tables(1)%schema
                return
            end if
        end if
        if (created%status == hlog_ok) then
            created = outcome_of(c_schema_create_tables(tables, size(tables, kind=c_size_t), handle))
        end if
        do i = 1, size(tables)
            call c_schema_free(tables(i)%schema)
        end do
    end subroutine

    subroutine create_plain(schema, handle, created)
        type(described_type), intent(in), target :: schema
        type(c_ptr), intent(out) :: handle
        type(outcome), intent(out) :: created
        type(c_field), allocatable, target :: fields(:)
        type(c_enumerator), allocatable, target :: enumerators(:)
        type(c_field) :: root
        integer :: used

        handle = c_null_ptr
        if (.not. allocated(schema%entries)) then
            created = outcome(hlog_invalid_argument, "the schema is not from hlog_record")
            return
        end if
        allocate (fields(size(schema%entries) + 1), enumerators(size(schema%entries)))
        used = 0
        root%size = schema%bytes
        call tabulate(root, schema%address, 1, size(schema%entries))
        if (created%status /= hlog_ok) return
        created = outcome_of(c_schema_create(root%fields, root%field_count, root%size, handle))

    contains

        !> Gives `parent`, which lies at `address`, the members among entries `first` to `last`.
        recursive subroutine tabulate(parent, address, first, last)
            type(c_field), intent(inout) :: parent
            integer(c_intptr_t), intent(in) :: address
            integer, intent(in) :: first, last
            integer :: at, slot

            slot = used + 1
            parent%fields = c_loc(fields(slot))
            at = first
            do while (at <= last)
                parent%field_count = parent%field_count + 1
                at = at + 1 + schema%entries(at)%followers
            end do
            used = used + int(parent%field_count)

            at = first
            do while (at <= last)
                call fill(fields(slot), at, address, parent%size)
                slot = slot + 1
                at = at + 1 + schema%entries(at)%followers
            end do
        end subroutine

        recursive subroutine fill(field, at, parent_address, parent_bytes)
            type(c_field), intent(out) :: field
            integer, intent(in) :: at
            integer(c_intptr_t), intent(in) :: parent_address
            integer(c_size_t), intent(in) :: parent_bytes
            type(hlog_member), pointer :: entry
            integer :: i

            entry => schema%entries(at)
            field = entry%field
            field%name = c_loc(entry%name)
            field%unit = c_loc(entry%unit)
            field%offset = entry%address - parent_address
            if (.not. entry%whole .or. field%offset < 0 .or. field%offset >= parent_bytes) then
                created%status = hlog_invalid_argument
                created%message = "field '"//entry%name(:index(entry%name, c_null_char) - 1)// &
                                  "' is not a whole component of the variable that it is listed with"
            else if (field%type == type_structure) then
                call tabulate(field, entry%address, at + 1, at + entry%followers)
            else if (entry%followers > 0) then
                do i = at + 1, at + entry%followers
                    enumerators(i)%name = c_loc(schema%entries(i)%name)
                    enumerators(i)%value = schema%entries(i)%value
                end do
                field%enumerators = c_loc(enumerators(at + 1))
                field%enumerator_count = entry%followers
            end if
        end subroutine
    end subroutine
end module
