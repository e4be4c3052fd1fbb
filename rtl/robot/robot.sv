// A robot controller: three periodic tasks and two interrupts share one processor, which does a unit of work a cycle.
//
//   Job      Released by          Work  Priority
//   Bumper   its interrupt           2         7
//   Radio    its interrupt           3         6   masked while the path is locked
//   Motor    every 12 cycles         2         4   waits while the path is locked
//   Sensor   every 24 cycles         5         2
//   Planner  every 48 cycles        12         1   locks the path for its last 4 units
//
// The scheduler runs the ready job of the highest priority, and may preempt on any cycle. A planner that holds the lock
// is raised above the sensor task, so that the motor task waits only for the rest of the critical section.
module robot #(
    // The planted scheduling fault: the planner keeps its own priority while it holds the lock.
    parameter int INVERSION = 0,
    // The planted race: an interrupt is lost if it arrives on the very cycle on which the other one is acknowledged.
    parameter int RACE = 0
) (
    input logic clk,
    input logic rst,
    // Each interrupt is a pulse.
    input logic bumper,
    input logic radio,

    // The first cycle of each 48.
    output logic frame,
    // A pulse for each job's last unit of work.
    output logic brake,
    output logic command,
    output logic pwm,
    output logic sample,
    output logic path
);
  localparam int Bumper = 0, Radio = 1, Planner = 4, Jobs = 5;
  localparam logic [5:0] LastTick = 47;
  localparam logic [3:0] LockedUnits = 4;
  localparam logic [2:0] OwnPriority = 1, Ceiling = INVERSION != 0 ? OwnPriority : 3'd5;
  localparam logic [4*Jobs-1:0] Work = {4'd12, 4'd5, 4'd2, 4'd3, 4'd2};

  logic [5:0] tick_q;
  logic [1:0] pending_q, acknowledged;
  logic [4*Jobs-1:0] left_q;
  logic [3*Jobs-1:0] priorities;
  logic [Jobs-1:0] released, has_work, ready, running, finishes;
  logic [2:0] planner_priority, highest;
  logic is_locked;

  // An interrupt is acknowledged, and its handler released, once the last one's handler is done.
  assign acknowledged = pending_q & ~has_work[Radio:Bumper] & {!is_locked, 1'b1};
  assign frame = tick_q == '0;
  assign released = {frame, tick_q % 24 == 0, tick_q % 12 == 0, acknowledged};

  always_ff @(posedge clk) begin
    tick_q <= rst || tick_q == LastTick ? '0 : tick_q + 1'b1;
    if (rst) pending_q <= '0;
    else if (RACE != 0 && acknowledged != '0) pending_q <= pending_q & ~acknowledged;
    else pending_q <= pending_q & ~acknowledged | {radio, bumper};
  end

  assign is_locked = has_work[Planner] && left_q[4*Planner+:4] < LockedUnits;
  assign ready = has_work & ~{2'b00, is_locked, 2'b00};
  assign priorities = {planner_priority, 3'd2, 3'd4, 3'd6, 3'd7};

  always_comb begin
    if (is_locked) planner_priority = Ceiling;
    else planner_priority = OwnPriority;
  end

  // Of two jobs with one priority, the later in the table runs.
  always_comb begin
    running = '0;
    highest = '0;
    for (int job = 0; job < Jobs; job++) begin
      if (ready[job] && priorities[3*job+:3] >= highest) begin
        running = Jobs'(1) << job;
        highest = priorities[3*job+:3];
      end
    end
  end

  for (genvar job = 0; job < Jobs; job++) begin : g_job
    assign has_work[job] = left_q[4*job+:4] != '0;
    assign finishes[job] = running[job] && left_q[4*job+:4] == 4'd1;

    always_ff @(posedge clk) begin
      if (rst) left_q[4*job+:4] <= '0;
      else if (released[job]) left_q[4*job+:4] <= Work[4*job+:4];
      else if (running[job]) left_q[4*job+:4] <= left_q[4*job+:4] - 1'b1;
    end
  end

  assign {path, sample, pwm, command, brake} = finishes;
endmodule
