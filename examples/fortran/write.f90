! Each rank follows particles until it has spent its share of work. No rank knows when another's
! histories end, or how many there will be.
program write_histories
    use mpi_f08
    use hlog_mpi
    use hits
    implicit none
    type(hlog_writer) :: log
    type(hit_t) :: hit
    real(c_double) :: random(4)
    integer :: rank, ranks, collisions

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    call hlog_open(log, MPI_COMM_WORLD, "run.hlog", hit_schema(), hlog_options(mode=hlog_replace))

    hit%history = rank
    collisions = 0
    do while (collisions < 10000)
        hit%r = 0
        hit%energy = 2
        do
            call random_number(random)
            hit%r = hit%r + random(1:3) - 0.5
            collisions = collisions + 1
            if (random(4) < 0.2) exit  ! Absorbed.
            hit%energy = hit%energy * random(4)
        end do
        call log%append(hit)  ! Waits for no other rank. Without `stat`, an error ends the job.
        hit%history = hit%history + ranks
    end do

    call log%close()
    call MPI_Finalize()
end program
