//! The cheapest registers for a chain of states.
//!
//! A chain has two outputs: whether any token is in it, and whether one is in its last state. In
//! general that takes a bit a state. But all tokens move in step, so the newest alone decides the
//! first output, and where the oldest always fails first, it alone decides the second. One token
//! needs only a flag and a timer.

use rtlmon_frontend::{Expr, Unary, Value};
use rtlmon_support::{Diagnostic, Result};

use super::lfsr::{Ring, Timer};
use super::{Circuit, Family, Memory, Timing};

const MAX_FLIP_FLOPS: u32 = 65_536;
const MAX_DELAY: u32 = 1 << 22;
/// A shorter delay line would be all overhead.
const SHORTEST_DELAY_LINE: u32 = 4;

/// What moves the tokens of a chain, and what is known of them.
#[derive(Clone, Copy)]
pub(super) struct ChainControl {
    pub enter: Expr,
    pub advance: Expr,
    pub wait: Expr,
    pub length: u32,
    /// A token enters on every tick on which the others advance.
    pub feeds_itself: bool,
    pub oldest_suffices: bool,
    /// The last token fails whenever the others advance.
    pub ends_in_failure: bool,
}

impl Circuit<'_, '_> {
    /// Whether any token is in the chain, and whether one is in its last state. An output that is
    /// not needed is 0.
    pub(super) fn chain(
        &mut self,
        control: ChainControl,
        needs_any: bool,
        needs_last: bool,
        timing: Timing,
    ) -> Result<(Expr, Expr)> {
        // A bit a state, and a third of a cell to gather each.
        let cells = control.length + if needs_any { control.length / 3 } else { 0 };
        if self.options.optimize && Timer::estimate(control.length) < cells {
            if control.feeds_itself {
                let any = self.state(control, timing);
                let last = needs_last.then(|| self.held_for(control, timing));
                return Ok((any, last.unwrap_or(Expr::FALSE)));
            } else if !needs_last {
                return Ok((self.newest(control, timing), Expr::FALSE));
            } else if control.oldest_suffices {
                return Ok(self.oldest(control, timing));
            }
        }
        self.bit_for_each_state(control, needs_any, timing)
    }

    /// The same outputs from a delay line or a shift register, which follow every token.
    fn bit_for_each_state(
        &mut self,
        control: ChainControl,
        needs_any: bool,
        timing: Timing,
    ) -> Result<(Expr, Expr)> {
        let ChainControl {
            enter,
            advance,
            wait,
            length,
            ..
        } = control;
        let first = self.state(control, timing);
        if length == 1 {
            return Ok((first, first));
        }

        let is_line = self.uses_delay_line(length);
        if length > if is_line { MAX_DELAY } else { MAX_FLIP_FLOPS } {
            return Err(too_long(length));
        }

        // On a tick on which the tokens neither advance nor wait, they all die.
        let survives = self.graph.or(advance, wait);
        let clear = self.graph.not(survives);
        let enable = if wait == Expr::FALSE {
            Expr::TRUE
        } else {
            advance
        };
        let key = [enter, advance, wait, self.count(length)];
        let rest = length - 1;

        if is_line {
            // Where tokens never die, the line can take them as they enter.
            let (input, delay) = if advance == Expr::TRUE {
                (enter, length)
            } else {
                (first, rest)
            };
            let last = self.share("delayed", timing, &key, |this| {
                this.delay_line(input, delay, timing, clear, enable)
            });
            let any = needs_any.then(|| self.newest(control, timing));
            return Ok((any.unwrap_or(Expr::FALSE), last));
        }

        let line = self.share("shift", timing, &key, |this| {
            this.shift_register("ages", first, rest, timing, clear, enable)
        });
        let any = if self.options.optimize && Timer::estimate(length) < length / 3 {
            self.newest(control, timing)
        } else {
            let later = self.graph.unary(Unary::ReduceOr, line);
            self.graph.or(first, later)
        };
        Ok((any, self.graph.slice(line, rest - 1, 1)))
    }

    /// The chain's first state.
    fn state(&mut self, control: ChainControl, timing: Timing) -> Expr {
        self.share("state", timing, &[control.enter, control.wait], |this| {
            let state = this.register("state", 1, timing.clock);
            let stays = this.graph.and(state, control.wait);
            let next = this.graph.or(control.enter, stays);
            this.drive(state, timing, Expr::FALSE, Expr::TRUE, next);
            state
        })
    }

    /// The newest stage is lowest.
    pub(super) fn shift_register(
        &mut self,
        role: &str,
        input: Expr,
        stages: u32,
        timing: Timing,
        clear: Expr,
        enable: Expr,
    ) -> Expr {
        let width = self.graph.width(input);
        let line = self.register(role, stages * width, timing.clock);
        let kept = self.graph.slice(line, 0, (stages - 1) * width);
        let next = self.graph.concat([kept, input]);
        self.drive(line, timing, clear, enable, next);
        line
    }

    /// Starts a timer at each `restart`. The result is high when it has stepped `length - 1` times,
    /// and not before.
    fn timer(&mut self, length: u32, timing: Timing, restart: Expr, step: Expr) -> Expr {
        let timer = Timer::cheapest(length);
        let register = self.register("timer", timer.width(), timing.clock);
        let (next, is_due) = timer.logic(register, &mut self.graph);
        self.drive(register, timing, restart, step, next);
        self.register_mut(register).note = Some(timer.describe());
        self.label(
            is_due,
            "due",
            Some(format!("the timer has run for {length} cycles")),
        )
    }

    /// Follows one token with a flag and a timer. Gives the flag, whether the timer is due, and
    /// whether the token goes on. One that `runs_on` is left to do so past the last state, when
    /// nothing matters any more.
    fn follow(
        &mut self,
        control: ChainControl,
        timing: Timing,
        restart: Expr,
        runs_on: bool,
    ) -> [Expr; 3] {
        let busy = self.register("busy", 1, timing.clock);
        self.register_mut(busy).note = Some("an attempt is being timed".to_owned());
        let step = if control.wait == Expr::FALSE {
            Expr::TRUE
        } else {
            control.advance
        };

        let is_due = self.timer(control.length, timing.undisabled(), restart, step);
        let advances = if runs_on {
            control.advance
        } else {
            self.graph.and_not(control.advance, is_due)
        };
        let survives = self.graph.or(advances, control.wait);
        let goes_on = self.graph.and(busy, survives);
        let next = self.graph.or(control.enter, goes_on);
        self.drive(busy, timing, Expr::FALSE, Expr::TRUE, next);
        [busy, is_due, goes_on]
    }

    fn newest(&mut self, control: ChainControl, timing: Timing) -> Expr {
        let key = [
            control.enter,
            control.advance,
            control.wait,
            self.count(control.length),
        ];
        self.share("newest", timing, &key, |this| {
            this.follow(control, timing, control.enter, false)[0]
        })
    }

    fn oldest(&mut self, control: ChainControl, timing: Timing) -> (Expr, Expr) {
        let restart = self.placeholder("restart", timing);
        let [busy, is_due, goes_on] =
            self.follow(control, timing, restart, control.ends_in_failure);
        self.register_mut(restart).next = self.graph.not(goes_on);
        (busy, self.graph.and(busy, is_due))
    }

    /// Whether the chain's condition has held on each of the last ticks.
    fn held_for(&mut self, control: ChainControl, timing: Timing) -> Expr {
        let key = [control.advance, self.count(control.length)];
        self.share("held", timing, &key, |this| {
            let held = this.register("held", 1, timing.clock);
            let broken = this.graph.not(control.advance);
            let is_due = this.timer(control.length, timing, broken, Expr::TRUE);
            let next = this.graph.or(held, is_due);
            this.drive(held, timing, broken, Expr::TRUE, next);
            held
        })
    }

    pub(super) fn uses_delay_line(&self, delay: u32) -> bool {
        self.options.optimize
            && delay > SHORTEST_DELAY_LINE
            && self.options.ram_from.is_some_and(|from| delay >= from)
    }

    /// `input`, `delay` enabled ticks ago. The store has no reset: once cleared, it reads 0 until
    /// it is written anew.
    pub(super) fn delay_line(
        &mut self,
        input: Expr,
        delay: u32,
        timing: Timing,
        clear: Expr,
        enable: Expr,
    ) -> Expr {
        // One gate on the reset pins serves the address and the flag.
        let width = self.graph.width(input);
        let clear = self.graph.and(clear, timing.clock.enable);
        let timing = Timing {
            disable: self.graph.or(timing.disable, clear),
            ..timing
        };
        let (stored, is_refilled) = if self.options.family == Family::Xilinx {
            let line = self.shift_register(
                "delay",
                input,
                delay,
                timing.undisabled(),
                Expr::FALSE,
                enable,
            );
            (
                self.graph.slice(line, (delay - 1) * width, width),
                self.timer(delay, timing, Expr::FALSE, enable),
            )
        } else {
            // The address goes round once in `delay` ticks, so it also times the refill.
            let ring = Ring::of_length(delay);
            let address = self.register("address", ring.width, timing.clock);
            let (next, is_last) = ring.logic(address, &mut self.graph);
            self.register_mut(address).cleared = Value::new(ring.width, ring.first.into());
            self.register_mut(address).note =
                Some(format!("an LFSR cut to a cycle of {delay} addresses"));
            self.drive(address, timing, Expr::FALSE, enable, next);
            let stored = self.register("delayed", width, timing.clock);
            self.register_mut(stored).memory = Some(Memory {
                write_address: address,
                read_address: self.label(next, "next_address", None),
            });
            self.drive(stored, timing.undisabled(), Expr::FALSE, enable, input);
            (stored, self.label(is_last, "wraps", None))
        };
        if timing.disable == Expr::FALSE {
            return stored;
        }

        let stale = self.register("stale", 1, timing.clock);
        self.register_mut(stale).cleared = Value::new(1, 1);
        self.register_mut(stale).note =
            Some("the line still holds what came before it was cleared".to_owned());
        let next = self.graph.and_not(stale, is_refilled);
        self.drive(stale, timing, Expr::FALSE, enable, next);
        self.graph.and_not(stored, stale)
    }
}

fn too_long(length: u32) -> Diagnostic {
    let error = Diagnostic::new(format!(
        "flagging every failure takes a bit for each of {length} cycles, past the limit of \
         {MAX_FLIP_FLOPS} flip-flops or {MAX_DELAY} bits of RAM"
    ));
    error.help("where the oldest attempt always fails first, --detect first needs only a counter")
}
