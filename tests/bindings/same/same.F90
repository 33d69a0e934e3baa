! See same.cpp. WITH_MPI_F08 picks the other MPI module.
program same
    use, intrinsic :: iso_c_binding
#if defined(WITH_MPI_F08)
    use mpi_f08
#elif defined(WITH_MPI)
    use mpi
#endif
#ifdef WITH_MPI
    use hlog_mpi
#else
    use hlog
#endif
    implicit none

    type, bind(C) :: cell_t
        integer(c_int8_t) :: level
        integer(c_int16_t) :: index
    end type

    type, bind(C) :: step_t
        integer(c_int64_t) :: history
        integer(c_int32_t) :: kind
        real(c_double) :: r(3)
        real(c_float) :: m(3, 2)
        character(kind=c_char) :: tag(6)
        logical(c_bool) :: alive
        type(cell_t) :: cells(2)
    end type

    type(step_t), target :: step
    type(step_t) :: steps(400)
    type(hlog_schema) :: schema
    type(hlog_options) :: options
    type(hlog_writer) :: log
    type(hlog_reader) :: reader
    character(len=4096) :: path
    integer(c_int64_t) :: count
    integer :: rank = 0, ranks = 1, id, i

    schema = hlog_record(step, [ &
        hlog_key("history", step%history), &
        hlog_field("kind", step%kind, &
                   enumerators=[hlog_enumerator("neutron", 1), hlog_enumerator("photon", 2)]), &
        hlog_field("r", step%r, "cm"), hlog_field("m", step%m), hlog_field("tag", step%tag), &
        hlog_field("alive", step%alive), &
        hlog_field("cells", step%cells, [hlog_field("level", step%cells(1)%level, unsigned=.true.), &
                                         hlog_field("index", step%cells(1)%index)])])
    options = hlog_options(attributes=[hlog_attribute("seed", 7), hlog_attribute("code", "same ")])
    call get_command_argument(1, path)
#ifdef WITH_MPI
    call MPI_Init(i)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, i)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, i)
    call hlog_open(log, MPI_COMM_WORLD, path, schema, options)
#else
    options%io = hlog_background
    call hlog_open(log, path, schema, options)
#endif
    do id = rank, 199, ranks
        if (id >= 100 .and. id - ranks < 100) call log%set_batch(1)
        do i = 0, mod(id, 4) - 1
            step%history = id
            step%kind = 1 + mod(i, 2)
            step%r = [0.5 * id, real(i), -1.0]
            step%m = reshape([1, 2, 3, 4, 5, id], [3, 2])
            step%tag = transfer(merge("a     ", "ab    ", i == 0), step%tag)
            step%alive = i == 0
            step%cells = [cell_t(200 - 256, int(-id, c_int16_t)), cell_t(1, int(i, c_int16_t))]
            steps(i + 1) = step
        end do
        if (mod(id, 4) == 1) then
            call log%append(step)
        else
            call log%append(id, steps(:mod(id, 4)))
        end if
    end do
    call log%close([hlog_attribute("keff", 1.25)])
#ifdef WITH_MPI
    call hlog_open(reader, MPI_COMM_WORLD, path)
    call MPI_Finalize(i)
#else
    call hlog_open(reader, path)
#endif

    call reader%read(schema, steps, count)
    if (rank == 0) print "(a, 1x, f0.1)", reader%digest(), sum(steps(:count)%r(2))
    call reader%close()
end program
