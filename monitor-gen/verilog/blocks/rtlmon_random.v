// Written in rust-hdl.
module rtlmon_random(clock,mix,entropy,value);

    // Module arguments
    input wire  clock;
    input wire  mix;
    input wire  [31:0] entropy;
    output reg  [31:0] value;

    // Stub signals
    reg  [31:0] state_d;
    wire  [31:0] state_q;
    reg  state_clock;

    // Local signals
    reg  [31:0] mixed;
    reg  [31:0] first;
    reg  [31:0] second;

    // Sub module instances
    rtlmon_random_state state(
        .d(state_d),
        .q(state_q),
        .clock(state_clock)
    );

    // Update code
    always @(*) begin
        state_clock = clock;
        state_d = state_q;
        mixed = state_q;
        if (mix) begin
            mixed = state_q ^ entropy;
        end
        if (~|mixed) begin
            mixed = 32'h1e3779b9;
        end
        first = mixed ^ (mixed << 32'hd);
        second = first ^ (first >> 32'h11);
        state_d = second ^ (second << 32'h5);
        value = state_q;
    end

endmodule // rtlmon_random
