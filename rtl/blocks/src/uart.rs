use rust_hdl::prelude::*;

/// Sends bytes with eight data bits, no parity and one stop bit. It powers up idle, with the line
/// high.
#[derive(LogicBlock)]
pub struct Transmitter {
    pub clock: Signal<In, Clock>,
    /// One less than the clock cycles in a bit.
    pub last_count: Signal<In, Bits<16>>,
    pub data: Signal<In, Bits<8>>,
    pub valid: Signal<In, Bit>,
    pub ready: Signal<Out, Bit>,
    pub line: Signal<Out, Bit>,
    /// The data bits left to send, inverted, so that the zeros which follow them are the stop bit.
    shift: DFF<Bits<8>>,
    bits_left: DFF<Bits<4>>,
    count: DFF<Bits<16>>,
    is_low: DFF<Bit>,
    // rust-hdl prints a literal as 32 bits wide, which lint rejects.
    frame_bits: Constant<Bits<4>>,
    one_bit: Constant<Bits<4>>,
    one_cycle: Constant<Bits<16>>,
}

impl Default for Transmitter {
    fn default() -> Self {
        Self {
            clock: Signal::default(),
            last_count: Signal::default(),
            data: Signal::default(),
            valid: Signal::default(),
            ready: Signal::default(),
            line: Signal::default(),
            shift: DFF::default(),
            bits_left: DFF::default(),
            count: DFF::default(),
            is_low: DFF::default(),
            frame_bits: Constant::new(10.into()),
            one_bit: Constant::new(1.into()),
            one_cycle: Constant::new(1.into()),
        }
    }
}

impl Logic for Transmitter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, shift, bits_left, count, is_low);
        self.ready.next = !self.bits_left.q.val().any();
        self.line.next = !self.is_low.q.val();
        self.count.d.next = self.last_count.val();

        if !self.bits_left.q.val().any() {
            if self.valid.val() {
                self.is_low.d.next = true;
                self.shift.d.next = !self.data.val();
                self.bits_left.d.next = self.frame_bits.val();
            }
        } else if self.count.q.val().any() {
            self.count.d.next = self.count.q.val() - self.one_cycle.val();
        } else {
            self.is_low.d.next = self.shift.q.val().get_bit(0);
            self.shift.d.next = self.shift.q.val() >> 1;
            self.bits_left.d.next = self.bits_left.q.val() - self.one_bit.val();
        }
    }
}
