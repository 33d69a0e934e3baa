module hits
    use, intrinsic :: iso_c_binding
    use hlog
    implicit none

    type, bind(C) :: hit_t
        integer(c_int64_t) :: history
        real(c_double) :: r(3)
        real(c_double) :: energy
    end type

contains

    type(hlog_schema) function hit_schema()
        type(hit_t), target :: hit

        hit_schema = hlog_record(hit, [hlog_key("history", hit%history), &
                                       hlog_field("r", hit%r, "cm"), &
                                       hlog_field("energy", hit%energy, "MeV")])
    end function
end module
