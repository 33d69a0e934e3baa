! The same work as append.cpp.
program append
    use, intrinsic :: iso_c_binding
    use hlog
    implicit none

    type, bind(C) :: particle_t
        integer(c_int64_t) :: history
        real(c_double) :: r(3), u(3), energy
    end type

    type(particle_t), target :: p
    type(hlog_writer) :: log
    character(len=4096) :: path, number
    integer(c_int64_t) :: records, i, start, finish, rate
    real(c_double) :: x

    call get_command_argument(1, path)
    call get_command_argument(2, number)
    read (number, *) records

    call system_clock(start, rate)
    call hlog_open(log, path, &
                   hlog_record(p, [hlog_key("history", p%history), hlog_field("r", p%r), &
                                   hlog_field("u", p%u), hlog_field("energy", p%energy)]), &
                   hlog_options(sync_on_close=.false.))
    do i = 0, records - 1
        x = real(i, c_double)
        p = particle_t(i, [x, 2 * x, 3 * x], [0, 0, 1], 0.5 * x)
        call log%append(p)
    end do
    call log%close()
    call system_clock(finish)
    print "(f12.6)", real(finish - start, c_double) / rate
end program
