//! How the status block is read from outside the chip.

use crate::wiring::AddedPort;

#[derive(Debug, Clone, Copy)]
pub enum Interface {
    Axi,
    /// With the cycles of its clock in one bit.
    Uart(u32),
}

impl Interface {
    /// In the names of its module and its ports, and in `monitors.json`.
    pub(super) fn name(self) -> &'static str {
        match self {
            Interface::Axi => "axi",
            Interface::Uart(_) => "uart",
        }
    }

    /// What comes before a signal's name in the name of the top's port.
    pub(super) fn prefix(self) -> String {
        format!("rtlmon_{}_", self.name())
    }

    /// The ports of its module that leave the top, for word addresses of some width.
    pub(super) fn signals(self, address_width: u32) -> Vec<AddedPort> {
        let byte_address = address_width + 2;
        match self {
            Interface::Uart(_) => vec![AddedPort::output("tx", 1)],
            Interface::Axi => vec![
                AddedPort::input("aclk", 1),
                AddedPort::input("aresetn", 1),
                AddedPort::input("awaddr", byte_address),
                AddedPort::input("awvalid", 1),
                AddedPort::output("awready", 1),
                AddedPort::input("wdata", 32),
                AddedPort::input("wstrb", 4),
                AddedPort::input("wvalid", 1),
                AddedPort::output("wready", 1),
                AddedPort::output("bresp", 2),
                AddedPort::output("bvalid", 1),
                AddedPort::input("bready", 1),
                AddedPort::input("araddr", byte_address),
                AddedPort::input("arvalid", 1),
                AddedPort::output("arready", 1),
                AddedPort::output("rdata", 32),
                AddedPort::output("rresp", 2),
                AddedPort::output("rvalid", 1),
                AddedPort::input("rready", 1),
            ],
        }
    }
}
