// Written in rust-hdl.
module rtlmon_uart(clock,last_count,data,valid,ready,line);

    // Module arguments
    input wire  clock;
    input wire  [15:0] last_count;
    input wire  [7:0] data;
    input wire  valid;
    output reg  ready;
    output reg  line;

    // Constant declarations
    localparam  frame_bits = 4'ha;
    localparam  one_bit = 4'h1;
    localparam  one_cycle = 16'h1;

    // Stub signals
    reg  [7:0] shift_d;
    wire  [7:0] shift_q;
    reg  shift_clock;
    reg  [3:0] bits_left_d;
    wire  [3:0] bits_left_q;
    reg  bits_left_clock;
    reg  [15:0] count_d;
    wire  [15:0] count_q;
    reg  count_clock;
    reg  is_low_d;
    wire  is_low_q;
    reg  is_low_clock;

    // Sub module instances
    rtlmon_uart_shift shift(
        .d(shift_d),
        .q(shift_q),
        .clock(shift_clock)
    );
    rtlmon_uart_bits_left bits_left(
        .d(bits_left_d),
        .q(bits_left_q),
        .clock(bits_left_clock)
    );
    rtlmon_uart_count count(
        .d(count_d),
        .q(count_q),
        .clock(count_clock)
    );
    rtlmon_uart_is_low is_low(
        .d(is_low_d),
        .q(is_low_q),
        .clock(is_low_clock)
    );

    // Update code
    always @(*) begin
        shift_clock = clock;
        bits_left_clock = clock;
        count_clock = clock;
        is_low_clock = clock;
        shift_d = shift_q;
        bits_left_d = bits_left_q;
        count_d = count_q;
        is_low_d = is_low_q;
        ready = ~|bits_left_q;
        line = ~is_low_q;
        count_d = last_count;
        if (~|bits_left_q) begin
            if (valid) begin
                is_low_d = 1'b1;
                shift_d = ~data;
                bits_left_d = frame_bits;
            end
        end
        else if (|count_q) begin
            count_d = count_q - one_cycle;
        end
        else begin
            is_low_d = shift_q[32'h0];
            shift_d = shift_q >> 32'h1;
            bits_left_d = bits_left_q - one_bit;
        end
    end

endmodule // rtlmon_uart
