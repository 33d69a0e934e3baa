! Checks the module `hlog` in the current directory. An argument names a call to fail without `stat`.
program fortran_test
    use, intrinsic :: iso_c_binding
    use hlog
    implicit none

    type :: hit_t
        integer(c_int64_t) :: history = 0
        real(c_float) :: energy = 0
        character(len=5) :: names(2) = ""
    end type

    type(hit_t), target :: hit
    type(hlog_schema) :: schema
    type(hlog_writer) :: log
    type(hlog_reader) :: reader
    type(hlog_counts) :: counts
    integer :: stat
    character(len=300) :: errmsg

    schema = hlog_record(hit, [hlog_key("history", hit%history), hlog_field("names", hit%names), &
                               hlog_field("energy", hit%energy)])
    call get_command_argument(1, errmsg)
    if (errmsg == "open") call hlog_open(reader, "absent.hlog")
    if (errmsg == "append") then
        call open_stopped_log()
        call log%append(hit)
    end if
    call stat_and_errmsg_work_as_those_of_allocate()
    call a_failed_append_is_reported()
    call wrong_descriptions_and_records_are_refused()
    call strided_sections_are_written_and_read()
    call a_resumed_log_knows_what_is_done()
    call another_unit_is_refused()
    call attributes_come_back()
    call several_tables_are_built_in_steps_and_walked()
    call a_log_is_compressed_and_rounded()
    call the_schema_comes_back()
    call a_log_is_recovered_and_its_damage_is_named()
    call a_stop_signal_is_noted()
    print "(a)", "passed"

contains

    subroutine check(holds, what)
        logical, intent(in) :: holds
        character(len=*), intent(in) :: what

        if (holds) return
        print "(4a)", "failed: ", what, "; errmsg: ", trim(errmsg)
        error stop 2
    end subroutine

    subroutine refused(expected, text)
        integer, intent(in) :: expected
        character(len=*), intent(in) :: text

        call check(stat == expected .and. index(errmsg, text) > 0, text)
    end subroutine

    subroutine stat_and_errmsg_work_as_those_of_allocate()
        character(len=4) :: short

        errmsg = "untouched"
        stat = -1
        call hlog_open(log, "stat.hlog", schema, stat=stat, errmsg=errmsg)
        call check(stat == 0 .and. errmsg == "untouched", "success leaves errmsg alone")
        stat = -1
        call log%append(hit, stat, errmsg)
        call check(stat == 0 .and. errmsg == "untouched", "append sets stat")
        call hlog_open(log, "other.hlog", schema, stat=stat, errmsg=errmsg)
        call refused(hlog_invalid_argument, "already open")
        call log%fail("out of tallies")
        call log%close(stat=stat, errmsg=errmsg)
        call refused(hlog_aborted, "out of tallies")
        call log%close()
        call hlog_open(log, "stat.hlog", schema, stat=stat, errmsg=short)
        call check(stat == hlog_exists .and. short == "stat", "a long message is cut")
        call log%append(hit, stat, errmsg)
        call refused(hlog_invalid_argument, "not open")
    end subroutine

    subroutine open_stopped_log()
        call hlog_open(log, "stopped.hlog", schema)
        call log%fail("out of tallies")
    end subroutine

    subroutine a_failed_append_is_reported()
        type :: empty_t
        end type
        type(hlog_writer) :: absent

        call open_stopped_log()
        call log%append(hit, stat, errmsg)
        call refused(hlog_aborted, "out of tallies")
        absent = log%appender(9, stat, errmsg)
        call absent%append(hit, stat, errmsg)
        call refused(hlog_invalid_argument, "not open")
        call log%close(stat=stat)
        call log%append(empty_t(), stat, errmsg)
        call refused(hlog_invalid_argument, "not open")
    end subroutine

    subroutine wrong_descriptions_and_records_are_refused()
        type(hit_t), target :: other
        type(hlog_schema) :: blank

        call hlog_open(log, "wrong.hlog", hlog_record(hit, [hlog_field("e", other%energy)]), &
                       stat=stat, errmsg=errmsg)
        call refused(hlog_invalid_argument, "field 'e' is not a whole component")
        call hlog_open(log, "wrong.hlog", hlog_record(hit, [hlog_field("n", hit%names(2:1:-1))]), &
                       stat=stat, errmsg=errmsg)
        call refused(hlog_invalid_argument, "field 'n' is not a whole component")
        call hlog_open(log, "wrong.hlog", hlog_record(hit, [hlog_key(repeat("n", 300), hit%history)]), &
                       stat=stat, errmsg=errmsg)
        call check(stat == hlog_limit, "a long name is not cut")
        call hlog_open(log, "wrong.hlog", blank, stat=stat, errmsg=errmsg)
        call refused(hlog_invalid_argument, "hlog_record")

        call hlog_open(log, "wrong.hlog", schema)
        call log%append(1.0, stat, errmsg)
        call refused(hlog_invalid_argument, "the record has 4 bytes")
        call log%append_each([1, 2], stat, errmsg)
        call refused(hlog_invalid_argument, "a type of 24 bytes")
        call log%append(5, [hit], stat, errmsg)
        call refused(hlog_invalid_argument, "key")
        call log%set_batch(-1, stat, errmsg)
        call refused(hlog_invalid_argument, "negative")
        call log%close()
    end subroutine

    subroutine strided_sections_are_written_and_read()
        type(hit_t) :: hits(10), back(10)
        integer(c_int64_t) :: count
        integer :: i

        hits = [(hit_t(i, 0.5 * i, ["ab   ", "c d e"]), i=1, 10)]
        call hlog_open(log, "strided.hlog", schema)
        call log%append_each(hits(10:1:-3))
        call log%append(2, hits(2:2))
        call log%append(3, hits(1:0))
        call log%close()

        back%names(1) = "xxxxx"
        call hlog_open(reader, "strided.hlog")
        call reader%read(schema, back(1:10:2), count, hlog_query(order=hlog_order_key))
        call check(count == 5 .and. all(back(1:10:2)%history == [1, 2, 4, 7, 10]), "strided IDs")
        call check(all(back(2:10:2)%history == 0), "the gaps are left alone")
        call check(back(1)%names(1) == "ab" .and. back(1)%names(2) == "c d e", "blank padding")
        counts = reader%count(hlog_query(history=[2, 7], where='names[0] == "ab" && energy > 1'))
        call check(counts%records == 2 .and. counts%histories == 4, "counts of a query")
    end subroutine

    subroutine a_resumed_log_knows_what_is_done()
        type(hlog_writer) :: second
        logical :: done(2)

        call hlog_open(log, "strided.hlog", schema, hlog_options(mode=hlog_resume, threads=2))
        done = [log%done(3), log%done(5_c_int64_t)]
        call check(all(done .eqv. [.true., .false.]), "done")
        call check(log%resumed_histories() == 6, "resumed_histories")
        second = log%appender(1)
        call second%append(hit_t(5))
        call second%append_unnamed(3)
        call second%set_batch(4)
        call check(second%batch() == 4, "an appender has its own batch")
        call check(log%batch() == 0, "the log's batch is its first appender's")
        call log%sync()

        call hlog_open(reader, "strided.hlog")
        counts = reader%count()
        call check(counts%records == 6 .and. counts%histories == 10, "counts after a resume")
        call check(reader%state() == hlog_state_unclosed, "state")
        call log%close()
    end subroutine

    subroutine a_stop_signal_is_noted()
        interface
            integer(c_int) function raise(signal) bind(C)
                import
                integer(c_int), value :: signal
            end function
        end interface
        integer(c_int), parameter :: sigterm = 15

        call hlog_catch_stop_signals()
        call check(.not. hlog_stop_requested(), "no stop before the signal")
        call check(raise(sigterm) == 0, "raising the signal")
        call check(hlog_stop_requested(), "a stop after the signal")
    end subroutine

    subroutine another_unit_is_refused()
        type(hit_t) :: back(1)
        integer(c_int64_t) :: count

        call hlog_open(log, "ev.hlog", hlog_record(hit, [hlog_field("energy", hit%energy, "eV")]))
        call log%close()
        call hlog_open(reader, "ev.hlog")
        call reader%read(hlog_record(hit, [hlog_field("energy", hit%energy, "MeV")]), back, count, &
                         stat=stat, errmsg=errmsg)
        call refused(hlog_mismatch, "'eV', not in 'MeV'")
        call reader%close()
    end subroutine

    subroutine a_log_is_compressed_and_rounded()
        integer, parameter :: many = 20000
        type(hit_t) :: found(1)
        integer(c_int64_t) :: n
        integer :: i, bytes

        call hlog_open(log, "small.hlog", schema, hlog_options(compression=hlog_fast, precision="energy=3"))
        do i = 1, many
            call log%append(hit_t(i, 1.1))
        end do
        call log%close()
        inquire (file="small.hlog", size=bytes)
        call check(bytes < 4*many, "compression")
        call hlog_open(reader, "small.hlog")
        call reader%read(schema, found, n, hlog_query(history=[7, 7]))
        call check(n == 1 .and. abs(found(1)%energy - 1.125) < 1e-6, "precision")
    end subroutine

    subroutine several_tables_are_built_in_steps_and_walked()
        type :: birth_t
            integer(c_int64_t) :: history = 0
        end type
        integer, parameter :: source = 1, hits = 2
        type(birth_t), target :: birth
        type(hlog_schema) :: both
        type(hlog_history) :: first, second
        type(hlog_walk) :: walk
        type(hlog_reader) :: part
        type(hit_t) :: found(3)
        real(c_double), allocatable :: edges(:)
        integer(c_int64_t), allocatable :: cells(:)

        both = hlog_tables([hlog_table("source", hlog_record(birth, [hlog_key("history", birth%history)])), &
                            hlog_table("hits", schema)])
        call hlog_open(log, "tables.hlog", both, &
                       hlog_options(attributes=[hlog_attribute("edges", [0.5, 2.0]), hlog_attribute("cells", [4, 5])]))
        first = log%begin_history(1)
        second = log%begin_history(2)
        call second%add(hit_t(2, 7), hits)
        call first%add(birth_t(1), source)
        call second%add([hit_t(2, 8), hit_t(2, 9)], hits)
        call first%add(birth_t(1), hits, stat, errmsg)
        call refused(hlog_invalid_argument, "the record has 8 bytes")
        call first%add(birth_t(1), 3, stat, errmsg)
        call refused(hlog_invalid_argument, "number of tables")
        call second%finish()
        call first%finish()
        first = log%begin_history(3)
        call first%discard()
        call log%close()

        call hlog_open(reader, "tables.hlog")
        call check(all(reader%tables() == ["source", "hits  "]), "tables")
        call reader%attribute("edges", edges)
        call reader%attribute("cells", cells)
        call check(abs(sum(edges) - 2.5) < 1e-9 .and. all(cells == [4, 5]), "arrays as attributes")
        part = reader%table("hits")
        counts = part%count()
        call part%close()
        call check(counts%records == 3 .and. counts%histories == 2, "the counts of a table")
        walk = reader%walk(both)
        call check(walk%next(), "a first history")
        call check(walk%count(source) == 1, "its source")
        call check(walk%next(), "a second history")
        call check(walk%has_id .and. walk%id == 2, "its ID")
        call walk%read(found(:2), hits, stat, errmsg)
        call refused(hlog_invalid_argument, "no room")
        call walk%read(found, hits)
        call check(all(nint(found%energy) == [7, 8, 9]), "its hits")
        call check(.not. walk%next(), "no third history")
        call walk%close()
    end subroutine

    subroutine attributes_come_back()
        integer(c_int64_t) :: seed
        real(c_double) :: keff
        character(len=:), allocatable :: text
        integer(c_int8_t), allocatable :: bytes(:)

        call hlog_open(log, "attributes.hlog", schema, &
                       hlog_options(attributes=[hlog_attribute("seed", -huge(seed))]))
        call log%close([hlog_attribute("keff", 0.25_c_double), hlog_attribute("note", ""), &
                        hlog_attribute("blob", [0_c_int8_t, -1_c_int8_t])])
        call hlog_open(reader, "attributes.hlog")
        call reader%attribute("seed", seed)
        call reader%attribute("keff", keff)
        call reader%attribute("note", text)
        call reader%attribute("blob", bytes)
        call check(seed == -huge(seed) .and. abs(keff - 0.25) < tiny(keff), "numbers")
        call check(len(text) == 0 .and. size(bytes) == 2 .and. bytes(2) == -1, "text and bytes")
        call reader%attribute("keff", seed, stat, errmsg)
        call refused(hlog_mismatch, "'keff' has another type")
        call reader%attribute("absent", seed, stat, errmsg)
        call refused(hlog_not_found, "no attribute 'absent'")
        call reader%close()
    end subroutine

    subroutine the_schema_comes_back()
        type :: point_t
            real(c_double) :: m(3, 2)
        end type
        type :: nested_t
            integer(c_int64_t) :: history
            type(point_t) :: p
            integer(c_int8_t) :: cell
        end type
        type(nested_t), target :: x
        type(hlog_field_info), allocatable :: fields(:)

        call hlog_open(log, "nested.hlog", hlog_record(x, [ &
            hlog_key("history", x%history), hlog_field("p", x%p, [hlog_field("m", x%p%m, "cm")]), &
            hlog_field("cell", x%cell, enumerators=[hlog_enumerator("fuel", 4)])]))
        call log%close()
        call hlog_open(reader, "nested.hlog")
        allocate (fields, source=reader%fields())
        call reader%close()
        call check(size(fields) == 4, "four fields")
        call check(all(fields%type == [hlog_int64, hlog_structure, hlog_float64, hlog_int8]), "types")
        call check(all(fields%bytes == [8, 48, 8, 1]) .and. all(fields%depth == [0, 0, 1, 0]), "sizes")
        call check(fields(1)%key .and. count(fields%key) == 1 .and. size(fields(1)%shape) == 0, "key")
        call check(fields(3)%name == "p.m" .and. fields(3)%unit == "cm", "a member")
        call check(all(fields(3)%shape == [3, 2]), "a shape in Fortran's order")
        call check(fields(4)%enumerators(1)%name == "fuel" .and. fields(4)%enumerators(1)%value == 4, "enum")
        call check(size(reader%fields(stat, errmsg)) == 0, "no fields once closed")
        call refused(hlog_invalid_argument, "reader")
    end subroutine

    subroutine a_log_is_recovered_and_its_damage_is_named()
        type(hlog_recovery) :: recovery
        type(hlog_verification) :: found
        character(len=:), allocatable :: bytes
        integer :: unit, length

        call hlog_open(log, "killed.hlog", schema)
        call log%append_each([hit_t(5, 1, "lost!"), hit_t(8, 1, "")])
        call log%set_batch(2)
        call log%append_each([hit_t(7, 1, ""), hit_t(7, 1, ""), hit_t(9, 1, "")])
        call log%fail("killed")
        call log%close(stat=stat)
        call hlog_recover("killed.hlog", recovery)
        call check(.not. recovery%was_closed .and. recovery%torn_blocks == 0, "a recovery")
        call hlog_recover("killed.hlog", recovery)
        call check(recovery%was_closed, "a second recovery")
        call hlog_recover("absent.hlog", stat=stat, errmsg=errmsg)
        call refused(hlog_not_found, "absent.hlog")

        open (newunit=unit, file="killed.hlog", access="stream")
        inquire (unit, size=length)
        allocate (character(len=length) :: bytes)
        read (unit) bytes
        write (unit, pos=index(bytes, "lost!")) "L"
        close (unit)
        call hlog_open(reader, "killed.hlog", hlog_read_options(on_damage=hlog_skip))
        call check(size(reader%damage()) == 0, "no damage met yet")
        bytes = reader%digest()
        call check(size(reader%damage()) == 1, "the damage met")
        found = reader%verify(threads=2)
        call reader%close()
        call check(found%state == hlog_state_damaged .and. found%counts%histories == 3, "what is intact")
        call check(found%repeats == 1 .and. all(found%repeated(:, 1) == [2, 7]), "a repeated ID")
        call check(size(found%damage) == 1 .and. index(found%damage(1)%message, "checksum") > 0, "its cause")
        call check(found%damage(1)%records == 2 .and. all(found%damage(1)%ids == [5, 8]), "what is lost")
        found = reader%verify(stat=stat, errmsg=errmsg)
        call refused(hlog_invalid_argument, "reader")
    end subroutine
end program
