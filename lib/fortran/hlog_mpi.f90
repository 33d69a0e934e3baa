!> All of the module `hlog`, and `hlog_open` for a communicator of `use mpi` or `use mpi_f08`.
module hlog_mpi
    use, intrinsic :: iso_c_binding, only: c_int
    use hlog
    use hlog_c, only: c_mpi_reader_open, c_mpi_writer_open
    use hlog_readers, only: open_reader
    use hlog_writers, only: open_writer
    implicit none
    private :: c_int, c_mpi_reader_open, c_mpi_writer_open, open_reader, open_writer
    private :: MPI_Comm, open_mpi_writer, open_f08_writer, open_mpi_reader, open_f08_reader

    ! The MPI standard fixes this declaration, and `bind(C)` types that are declared alike are one
    ! type. So this module needs none of MPI's, and does not force either on its users.
    type, bind(C) :: MPI_Comm
        integer(c_int) :: MPI_VAL
    end type

    !> `hlog_open(log, comm, path, schema [, options])` and `hlog_open(reader, comm, path
    !> [, options])`. Collective; they succeed on all ranks or fail on all.
    interface hlog_open
        module procedure open_mpi_writer, open_f08_writer, open_mpi_reader, open_f08_reader
    end interface

contains

    subroutine open_mpi_writer(log, comm, path, schema, options, stat, errmsg)
        type(hlog_writer), intent(inout) :: log
        integer, intent(in) :: comm
        character(len=*), intent(in) :: path
        type(hlog_schema), intent(in) :: schema
        type(hlog_options), intent(in), optional :: options
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call open_writer(log, path, schema, options, stat, errmsg, c_mpi_writer_open, comm)
    end subroutine

    subroutine open_mpi_reader(reader, comm, path, options, stat, errmsg)
        type(hlog_reader), intent(inout) :: reader
        integer, intent(in) :: comm
        character(len=*), intent(in) :: path
        type(hlog_read_options), intent(in), optional :: options
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call open_reader(reader, path, options, stat, errmsg, c_mpi_reader_open, comm)
    end subroutine

    subroutine open_f08_writer(log, comm, path, schema, options, stat, errmsg)
        type(hlog_writer), intent(inout) :: log
        type(MPI_Comm), intent(in) :: comm
        character(len=*), intent(in) :: path
        type(hlog_schema), intent(in) :: schema
        type(hlog_options), intent(in), optional :: options
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call open_writer(log, path, schema, options, stat, errmsg, c_mpi_writer_open, comm%MPI_VAL)
    end subroutine

    subroutine open_f08_reader(reader, comm, path, options, stat, errmsg)
        type(hlog_reader), intent(inout) :: reader
        type(MPI_Comm), intent(in) :: comm
        character(len=*), intent(in) :: path
        type(hlog_read_options), intent(in), optional :: options
        integer, intent(out), optional :: stat
        character(len=*), intent(inout), optional :: errmsg

        call open_reader(reader, path, options, stat, errmsg, c_mpi_reader_open, comm%MPI_VAL)
    end subroutine
end module
