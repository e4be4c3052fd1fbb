use rust_hdl::prelude::*;

/// Marsaglia's xorshift32, which steps on every clock. While `mix` is high, `entropy` is folded
/// into it.
#[derive(LogicBlock, Default)]
pub struct Random {
    pub clock: Signal<In, Clock>,
    pub mix: Signal<In, Bit>,
    pub entropy: Signal<In, Bits<32>>,
    pub value: Signal<Out, Bits<32>>,
    state: DFF<Bits<32>>,
    mixed: Signal<Local, Bits<32>>,
    first: Signal<Local, Bits<32>>,
    second: Signal<Local, Bits<32>>,
}

impl Logic for Random {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, state);
        self.mixed.next = self.state.q.val();
        if self.mix.val() {
            self.mixed.next = self.state.q.val() ^ self.entropy.val();
        }
        // The generator would stay at 0, where it powers up.
        if !self.mixed.val().any() {
            self.mixed.next = 0x1e37_79b9.into();
        }
        self.first.next = self.mixed.val() ^ (self.mixed.val() << 13);
        self.second.next = self.first.val() ^ (self.first.val() >> 17);
        self.state.d.next = self.second.val() ^ (self.second.val() << 5);
        self.value.next = self.state.q.val();
    }
}
