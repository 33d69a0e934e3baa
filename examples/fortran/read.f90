program read_histories
    use hits
    implicit none
    type(hlog_reader) :: reader
    type(hlog_scan) :: scan
    type(hlog_counts) :: counts
    type(hit_t) :: chunk(256)
    integer(c_int64_t) :: n
    real(c_double) :: energy
    integer :: stat
    character(len=500) :: errmsg

    call hlog_open(reader, "run.hlog", stat=stat, errmsg=errmsg)
    if (stat /= 0) then
        print "(a)", trim(errmsg)
        stop 1
    end if

    counts = reader%count()
    if (counts%histories == hlog_none) error stop "run.hlog has no count of histories to divide by"
    scan = reader%scan(hit_schema(), hlog_query(where="energy > 0.75"))
    energy = 0
    do
        call scan%read(chunk, n)
        if (n == 0) exit
        energy = energy + sum(chunk(:n)%energy)
    end do
    print "(f5.3, a)", energy / counts%histories, " MeV per history"

    call scan%close()
    call reader%close()
end program
