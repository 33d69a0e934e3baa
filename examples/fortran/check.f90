program check_log
    use hlog
    implicit none
    type(hlog_reader) :: reader
    type(hlog_verification) :: found
    integer :: i

    call hlog_open(reader, "run.hlog", hlog_read_options(on_damage=hlog_skip))
    found = reader%verify()
    call reader%close()
    if (found%state == hlog_state_unclosed) call hlog_recover("run.hlog")

    print "(i0, a)", found%counts%records, " records are intact"
    do i = 1, size(found%damage)
        print "(a)", found%damage(i)%message
    end do
end program
