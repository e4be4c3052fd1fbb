cruise.sv
rtlmon_cruise_monitor.v
rtlmon_two_state.v
