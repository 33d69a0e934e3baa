!> hlog without MPI. Every call that can fail takes `stat` and `errmsg`, as `allocate` does.
module hlog
    use hlog_attributes
    use hlog_errors
    use hlog_fields
    use hlog_histories, only: hlog_history, hlog_walk
    use hlog_info
    use hlog_readers
    use hlog_schemas
    use hlog_writers
    implicit none
    private :: tabulate_attributes, outcome, outcome_of, report, copy_text, create_schema
    private :: copy_fields, copy_damage, copy_verification
    private :: open_reader, open_serial_reader, open_writer, open_serial_writer

    !> `hlog_open(log, path, schema [, options])` and `hlog_open(reader, path [, options])`.
    interface hlog_open
        module procedure open_serial_writer, open_serial_reader
    end interface
end module
